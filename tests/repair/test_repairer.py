import json
import math
from dataclasses import replace
from pathlib import Path

import pytest

from reheard import Alternative, Environment, ReheardError, Repairer, Transcript
from reheard.ontology import Term, read_nlu
from reheard.ontology.term_index import TermIndex
from reheard.repair.constraints import RejectionReason
from reheard.simulator import Simulator

DATA_DIRECTORY = Path(__file__).parent
NOISY_ENVIRONMENT = Environment("street", 0)


def parse_pairs(lines):
    return [tuple(side.strip() for side in line.split("→")) for line in lines.strip().splitlines()]


def copy_with_caution(repairer, caution):
    copy = Repairer.from_state(repairer.to_state())
    copy.options = replace(copy.options, caution=caution)
    return copy


@pytest.mark.parametrize(
    ("heard", "reference"),
    parse_pairs("""
    i need a new de railer                  → i need a new derailleur
    can you order two break pads            → can you order two brake pads
    put a mud guard on my order             → put a mudguard on my order
    check the bottombracket                 → check the bottom bracket
    do you have a bottom basket in stock    → do you have a bottom bracket in stock
    Is my Bronton ready?                    → Is my Brompton ready?
    book a service with sid hearth          → book a service with Siddharth
    let me speak to keeva                   → let me speak to Caoimhe
    is my b m x ready                       → is my BMX ready
    order a chain ring for my cannon dale   → order a chainring for my Cannondale
    un lock my bike for me                  → unlock my bike for me
    please titan the saddle                 → please tighten the saddle
    Witch days are you open?                → Which days are you open?
    i want a appointment with Dan           → i want an appointment with Dan
    """),
)
def test_repairs_hypothesis(workshop, heard, reference):
    assert workshop.repair(heard).text == reference


@pytest.mark.parametrize("environment", [Environment(), NOISY_ENVIRONMENT])
@pytest.mark.parametrize(
    "text",
    [
        "don't lock my bike in the yard",
        "unlock my bike in the yard",
        "take the pannier rack on",
        "book a slot for nineteen in the morning",
        "order forty spokes please",
        "please tighten the rear brake",
        "i want an appointment with Daniel",
        "leave a note that we went to the seaside",
        "my daughter plays the clarinet on sundays",
        "Who painted the ceiling?",
        "write to sid.hearth@example.com or see https://example.com/break-pads",
        '/order{"part": "break pads"}',
        "проверь тормоза 🚲",
        "check  the   REAR brake",
        "book a service in an hour",
        "check the mud guard rail",
        "no",
        "relock my bike in the yard",
        "unblock my bike for me",
        "let me speak to dad",
        "Take off the mud. Guard the shop.",
        "book a slot for twenty too",
    ],
)
def test_correct_hypothesis_is_unchanged(workshop, text, environment):
    repair = workshop.repair(Transcript(text, environment=environment))
    assert (repair.text, repair.edits, repair.doubts) == (text, (), ())


@pytest.mark.parametrize(
    ("heard", "other", "reason"),
    [
        ("i no a new saddle", "i need a new saddle", RejectionReason.NEGATION),
        ("lock my bike for me", "unlock my bike for me", RejectionReason.ANTONYM),
        ("take the mudguard on", "take the mudguard off", RejectionReason.ANTONYM),
        ("order fourteen spokes now", "order four spokes now", RejectionReason.NUMBER),
        ("is the cassette worn out", "is the saddle worn out", RejectionReason.VALID_TERM),
        ("how much is a cassette", "how much is the cassette", RejectionReason.TRAINING_SENTENCE),
    ],
)
def test_constraints_reject_nbest_candidate(workshop, heard, other, reason):
    transcript = Transcript(heard, (Alternative(heard, 0), Alternative(other, 0)), NOISY_ENVIRONMENT)
    repair, explanations = copy_with_caution(workshop, 0).explain(transcript)
    [new] = set(other.split()) - set(heard.split())
    assert new not in repair.text.split()
    assert {e.verdict for e in explanations if e.text == new} == {f"rejected: {reason.value}"}


def test_entities_have_canonical_values_and_repaired_text_offsets(workshop):
    repair = workshop.repair("is the gear changer on my cannon dale broken")
    entities = [(e.entity, e.value, repair.text[e.start : e.end]) for e in repair.entities]
    assert entities == [("part", "derailleur", "gear changer"), ("bike", "Cannondale", "Cannondale")]


def test_common_word_is_term_only_in_class_context(workshop):
    assert [entity.value for entity in workshop.repair("is my always ready").entities] == ["Always"]
    assert workshop.repair("you are always late").entities == ()


def test_ambiguous_terms_produce_doubt(workshop):
    repair = workshop.repair("let me speak to jeffry")
    assert (repair.text, repair.entities) == (repair.heard, ())
    assert [(doubt.heard, set(doubt.candidates)) for doubt in repair.doubts] == [("jeffry", {"Geoffrey", "Jeffrey"})]


def test_triple_resolves_ambiguous_terms(workshop):
    assert workshop.repair("book my Peugeot in with jeffry").text == "book my Peugeot in with Geoffrey"


def test_requested_slot_and_prompt_raise_class_confidence(workshop):
    def get_confidence(**context):
        explanations = workshop.explain(Transcript("settle", **context))[1]
        return max((e.confidence for e in explanations if e.text == "saddle"), default=0)

    assert get_confidence(requested_slot="part") > get_confidence() < get_confidence(prompt="Sure. Which part?")
    assert workshop.repair(Transcript("sadle", requested_slot="part")).text == "saddle"


@pytest.mark.parametrize("scores", [(-1.0, -1.1, -3.0), (900, 890, 700), (0.9, 0.89, 0.7)])
def test_nbest_scores_are_scale_invariant(workshop, scores):
    texts = ["wet thyme do you close", "what time do you close", "what thyme do you close"]
    transcript = Transcript(texts[0], tuple(map(Alternative, texts, scores)))
    assert workshop.repair(transcript).text == "what time do you close"


def test_hints_apply_with_and_without_training(workshop):
    transcript = Transcript("let me speak to anna stasia", hints=("Anastasia", "Leopold"))
    repair = workshop.repair(transcript)
    assert [(entity.entity, entity.value) for entity in repair.entities] == [("mechanic", "Anastasia")]
    assert Repairer.untrained().repair(transcript).text == repair.text == "let me speak to Anastasia"


def test_noise_raises_confidence(workshop):
    def get_confidence(environment):
        explanations = workshop.explain(Transcript("please replace the casket", environment=environment))[1]
        return next(e.confidence for e in explanations if e.text == "cassette")

    assert get_confidence(NOISY_ENVIRONMENT) > get_confidence(Environment("quiet", 30))


def test_typed_text_and_keep_slots_give_entities_without_edits(workshop):
    heard = "order break pads for my Brompton"
    for transcript in (Transcript(heard, spoken=False), Transcript(heard, requested_slot="customer_name")):
        repair = workshop.repair(transcript)
        assert (repair.text, [entity.value for entity in repair.entities]) == (heard, ["Brompton"])


@pytest.mark.parametrize("reply", ["wait", "done", "then", "which one", "then what"])
def test_unrelated_reply_gives_no_entity(workshop, reply):
    repair = workshop.repair(Transcript(reply, environment=NOISY_ENVIRONMENT, requested_slot="mechanic"))
    assert (repair.entities, repair.doubts) == ((), ())


def test_possibly_typed_text_gets_only_high_confidence_terms(workshop):
    assert workshop.repair(Transcript("let me speak to keeva", spoken=None)).text == "let me speak to Caoimhe"
    assert workshop.repair(Transcript("please titan the saddle", spoken=None)).edits == ()


def test_edit_count_decreases_with_caution(workshop):
    heard = ["please replace the casket", "check the rear break", "how much is a settle", "is my bronze ready"]
    counts = [sum(len(copy_with_caution(workshop, c).repair(text).edits) for text in heard) for c in (0, 0.5, 1)]
    assert counts[0] >= counts[1] > counts[2] == 0


def test_shadow_mode_reports_without_applying(workshop, monkeypatch):
    monkeypatch.setenv("REHEARD_MODE", "shadow")
    repair = Repairer.from_state(workshop.to_state()).repair("can you order two break pads")
    assert (repair.text, repair.entities, repair.shadow) == (repair.heard, (), True)
    assert [edit.text for edit in repair.edits] == ["brake"]
    monkeypatch.setenv("REHEARD_MODE", "shadwo")
    with pytest.raises(ReheardError, match="REHEARD_MODE"):
        Repairer.untrained()


def test_biasing_phrases_start_with_requested_class(workshop):
    mechanics = {term.text for term in workshop.ontology.terms if term.entity == "mechanic"}
    assert set(workshop.get_biasing_phrases(len(mechanics), requested_slot="mechanic")) == mechanics
    assert workshop.get_biasing_phrases().index("derailleur") < workshop.get_biasing_phrases().index("Always")


def test_trains_from_term_list_alone(tmp_path):
    (tmp_path / "terms.txt").write_text("rhododendron\nwisteria\nCopenhagen\n")
    repairer = Repairer.train(ontology=tmp_path / "terms.txt")
    assert repairer.repair("send a wisterya to copen hagen").text == "send a wisteria to Copenhagen"


def test_logs_enable_phonetically_distant_correction(workshop, tmp_path):
    templates = ["is my {} ready", "book a service for my {}", "i ride a {}", "{}", "fix the {} please"] * 6
    rows = [{"heard": template.format("poor joke"), "said": template.format("Bianchi")} for template in templates]
    (tmp_path / "logs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    repairer = Repairer.train(DATA_DIRECTORY / "workshop.yml", logs=tmp_path / "logs.jsonl")
    heard = "order a saddle for my poor joke"
    assert repairer.repair(heard).text == "order a saddle for my Bianchi" != workshop.repair(heard).text


def test_logs_do_not_enable_edits_of_training_sentences(tmp_path):
    references = ["what time do you close", "no thanks", "when will my bike be ready", "lock my bike in the yard"]
    rows = [{"heard": f"the {text}", "said": text, "alternatives": [f"the {text}", text]} for text in references * 60]
    (tmp_path / "logs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    repairer = copy_with_caution(Repairer.train(DATA_DIRECTORY / "workshop.yml", logs=tmp_path / "logs.jsonl"), 0)
    assert repairer.repair("the what time do you close").text == "what time do you close"
    for heard, other in [("the chainring", "chainring"), ("no thanks", "no"), ("yes", "the yes")]:
        assert repairer.repair(Transcript(heard, (Alternative(heard, 0), Alternative(other, 0)))).edits == ()


@pytest.mark.parametrize(
    ("heard", "other", "reason"),
    [
        ("hm", "", RejectionReason.EMPTY_MESSAGE),
        ("book a slot for nine pm", "book a slot for nine please", RejectionReason.NUMBER),
        ("book a slot for nine am", "book a slot for nine", RejectionReason.NUMBER),
    ],
)
def test_constraints_protect_whole_message_and_meridiem(workshop, heard, other, reason):
    repair, explanations = copy_with_caution(workshop, 0).explain(
        Transcript(heard, (Alternative(other, 0),), NOISY_ENVIRONMENT)
    )
    assert repair.text == heard
    assert any(reason.value in explanation.verdict for explanation in explanations)


def test_typo_in_training_text_is_not_copied(tmp_path):
    (tmp_path / "text.txt").write_text("".join(f"{verb} it somwhere dry\n" for verb in ("keep", "put", "park") * 9))
    repair, explanations = Repairer.train(sentences=tmp_path / "text.txt", caution=0).explain("keep it somewhere dry")
    assert repair.edits == ()
    assert {e.verdict for e in explanations if "somwhere" in e.text} == {f"rejected: {RejectionReason.TYPO.value}"}


def test_unseen_mass_is_fraction_of_singletons():
    classes = {"size": "s m l", "name": "a b c"}
    terms = [Term(text, entity, text) for entity, texts in classes.items() for text in texts.split()]
    index = TermIndex(terms, {"s": 20, "m": 20, "l": 19, "a": 7, "b": 1, "c": 1})
    assert index.unseen_masses == {"size": 1 / 60, "name": 3 / 10}


@pytest.mark.parametrize("seed", range(5))
def test_pruning_threshold_does_not_change_scores(workshop, seed):
    resources, simulator, candidate_count = workshop._resources, Simulator(seed), 0
    for example in read_nlu(DATA_DIRECTORY / "workshop.yml").examples:
        hypothesis = resources.create_hypothesis(Transcript(simulator.simulate_hypothesis(example.text, snr_db=0)))
        for generator in resources.generators if hypothesis.words else ():
            for edit in (edit._replace(entry=None) for edit in generator.generate_candidates(hypothesis)):
                expected = hypothesis.rescore_candidate(edit, -math.inf)
                gain = expected.log_probability - expected.original_log_probability
                assert hypothesis.rescore_candidate(edit, gain - 0.01) == expected
                assert hypothesis.rescore_candidate(edit, gain + 0.01) is None
                candidate_count += 1
    assert candidate_count > 100


def test_training_is_deterministic(workshop, tmp_path):
    workshop.save(tmp_path / "first")
    Repairer.train(DATA_DIRECTORY / "workshop.yml", DATA_DIRECTORY / "workshop_ontology.yml").save(tmp_path / "again")
    assert (tmp_path / "first/model.reheard").read_bytes() == (tmp_path / "again/model.reheard").read_bytes()
