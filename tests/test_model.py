"""Tests of the pipeline's stages and error policy, and of invariants that hold for any message and any decision."""

import itertools
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reheard import Alternative, Doubt, Environment, Model, ReheardError, Repair, Transcript, storage
from reheard.entity_merging import build_term_entities
from reheard.intent import Intent
from reheard.io.utterances import LabelledUtterance
from reheard.model import ClientMessage
from reheard.ontology import Example, NluData
from reheard.repair.confidence_model import ConfidenceModel, OutcomeProbabilities
from reheard.text.inflection import split_inflection
from reheard.text.normalization import get_lookup_form, normalize_to_words
from reheard.transcript import apply_edits

HYPOTHESES = [
    "I would like to rent a clarry net",
    "can I hire a trom bone for month",
    "do you have a harps a cord to to rent",
    "my daughter needs a oh bow for school",
    "please tune my stein way piano",
    "I need a burzen dorfer or a core gem one for 2 weeks",
    "can you fix a hurdy girdy and the glocken spiel",
    "what time do you clothes on Saturday",
    "uh there is a dent in my you phonium",
    "is the shop open at 9am or 10:30 for $16.50",
    "the violer needs a new read from the dario",
    "who can repair a be and s french corn",
]
SEPARATORS = [" "] * 30
SEPARATORS += ["  ", "\t", "\n", "\xa0", ", ", " , ", ". ", "... ", "-", " — ", "? ", "!", ' "', "' ", " (", ") "]
INSERTIONS = [
    "🎺",
    "é",
    "e\u0301",
    "ß",
    "İ",
    "日本",
    "\u200b",
    "\ud83d",
    "a@b.org",
    "8oz",
    "1999",
    "&",
    "not",
    "the",
    "ﬁ",
]
HINTS = ["Clarinette", "Trombone!", "O'Bow", ".NET", "C++", "(Harps) Accord", "", " ", "🎺", "Stein-Wey", "2 Weaks"]
ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=40)

REPAIRABLE_TEXT = "I would like to rent a violin and a clarinett"
OVERLONG_TEXT = "oboe " * 1001
INVALID_INPUTS = [
    (ClientMessage(REPAIRABLE_TEXT, {"asr": {"alternatives": 7}}), "`alternatives` must be a list"),
    (Transcript(REPAIRABLE_TEXT, (Alternative("when do you open"),) * 51), "51 alternatives"),
]


def generate_transcripts(count, seed):
    """Yield perturbed copies of HYPOTHESES with random context. They have alternatives if `seed` is odd."""
    rng = random.Random(seed)

    def perturb_text(sentence):
        words = [word for word in sentence.split() if rng.random() > 0.08]
        if rng.random() < 0.4:
            words.insert(rng.randint(0, len(words)), rng.choice(INSERTIONS))
        text = rng.choice(["", "", "", " ", "¿"]) + "".join(word + rng.choice(SEPARATORS) for word in words)
        return rng.choice([str, str.rstrip, str.rstrip, str.upper, str.title, str.capitalize])(text)

    for _ in range(count):
        sentence = " ".join(rng.sample(HYPOTHESES, rng.choice([1, 1, 1, 2])))
        yield Transcript(
            perturb_text(sentence),
            tuple(Alternative(perturb_text(sentence), rng.choice([None, 0, -1e9])) for _ in range(seed % 2 * 3)),
            Environment(rng.choice([None, "cafe", "moon"]), rng.choice([None, -40, 5, 1e200])),
            tuple(rng.sample(HINTS, rng.choice([0, 0, 4]))),
            rng.choice([None, "Which instrument?", "A viola or a violin?"]),
            rng.choice([None, "instrument", "unknown slot"]),
        )


def get_lookup_words(text):
    return tuple(map(get_lookup_form, normalize_to_words(text)))


def check_invariants(model, transcript):
    """Assert the invariants of the result for `transcript`, and return its repair."""
    result = replace(model, strict=True).understand(transcript)  # the fallback would hide an exception
    hypothesis, repair = transcript.text, result.repair
    assert repair.heard == hypothesis and apply_edits(hypothesis, repair.edits) == repair.text
    for spans in (repair.edits, repair.doubts, repair.entities):
        assert all(left.end <= right.start for left, right in itertools.pairwise(spans)), repair
    for span in (*repair.edits, *repair.doubts):
        assert 0 <= span.start <= span.end <= len(hypothesis) and hypothesis[span.start : span.end] == span.heard
    for edit in repair.edits:
        assert edit.text != edit.heard and 0 <= edit.confidence <= 1
        assert all(edit.end <= doubt.start or doubt.end <= edit.start for doubt in repair.doubts), repair
    # An edit's replacement must not be concatenated with an adjacent word.
    offsets = [0, *(offset for edit in repair.edits for offset in (edit.start, edit.end)), len(hypothesis)]
    unedited = [hypothesis[start:end] for start, end in zip(offsets[::2], offsets[1::2], strict=True)]
    replacements = [edit.text for edit in repair.edits]
    segments = [segment for pair in itertools.zip_longest(unedited, replacements) for segment in pair if segment]
    assert not any(left[-1].isalnum() and right[0].isalnum() for left, right in itertools.pairwise(segments)), repair
    terms = {(term.entity, term.value, get_lookup_words(term.text)) for term in model.repairer.ontology.terms}
    for entity in repair.entities:
        words = get_lookup_words(repair.text[entity.start : entity.end])
        uninflected = (*words[:-1], split_inflection(words[-1])[0])
        is_term = any((entity.entity, entity.value, form) in terms for form in (words, uninflected))
        assert is_term or entity.value in transcript.hints, repair
    assert 0 <= result.intent.confidence <= 1 if model.classifier else result.intent is None
    assert str(repair) or not hypothesis
    return repair


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(ANY_TEXT, st.lists(ANY_TEXT, max_size=3), st.lists(ANY_TEXT, max_size=3), st.none() | ANY_TEXT)
def test_invariants_hold_for_arbitrary_unicode(music_shop, text, alternatives, hints, prompt):
    for hypothesis in (text, f"a clarry net{text}trom bone"):
        transcript = Transcript(hypothesis, tuple(map(Alternative, alternatives)), hints=tuple(hints), prompt=prompt)
        check_invariants(music_shop, transcript)


@pytest.mark.parametrize("seed", [0, 1])
def test_invariants_hold_for_perturbed_hypotheses(music_shop, seed):
    repairs = [check_invariants(music_shop, transcript) for transcript in generate_transcripts(200, seed)]
    assert sum(bool(repair.edits) for repair in repairs) > 40
    assert sum(bool(repair.entities) for repair in repairs) > 40


@pytest.mark.parametrize("seed", [0, 1])
def test_invariants_hold_for_random_confidences(music_shop, monkeypatch, seed):
    """Random confidences exercise combinations of edits that a trained confidence model rarely accepts."""
    rng = random.Random(seed)

    def predict_randomly(self, features):
        return [OutcomeProbabilities(rng.random(), 0.0, 0.0, 0.0) for _ in features]

    monkeypatch.setattr(ConfidenceModel, "predict_probabilities", predict_randomly)
    model = Model(music_shop.repairer)
    repairs = [check_invariants(model, transcript) for transcript in generate_transcripts(200, seed)]
    assert sum(bool(repair.edits) for repair in repairs) > 40


def test_invariants_hold_for_untrained_model():
    model = Model.load(None)
    repairs = [check_invariants(model, transcript) for transcript in generate_transcripts(150, 3)]
    assert any(repair.edits for repair in repairs)


def test_concurrent_results_equal_sequential_results(music_shop, music_shop_directory):
    transcripts, cold_model = list(generate_transcripts(120, 5)), Model.load(music_shop_directory, strict=True)
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(6) as pool:
            concurrent_results = list(pool.map(cold_model.understand, transcripts))
    finally:
        sys.setswitchinterval(switch_interval)
    assert concurrent_results == list(map(music_shop.understand, transcripts))


@pytest.fixture(scope="module")
def lenient_model(music_shop):
    return replace(music_shop, strict=False)


def test_valid_message_has_no_error(lenient_model):
    result = lenient_model.understand(ClientMessage(REPAIRABLE_TEXT, {"asr": {}}))
    assert result == lenient_model.understand(REPAIRABLE_TEXT)
    assert [entity["value"] for entity in result.entities] == ["violin", "clarinet"]
    assert result.error is None and "error" not in result.to_json()


@pytest.mark.parametrize(("message", "expected_error"), INVALID_INPUTS)
def test_invalid_metadata_falls_back_to_unedited_text_with_entities(lenient_model, message, expected_error):
    result = lenient_model.understand(message)
    assert expected_error in result.error
    typed_result = lenient_model.understand(Transcript(REPAIRABLE_TEXT, spoken=False))
    assert result.to_json() == typed_result.to_json() | {"error": result.error}
    assert (result.repair.text, [entity["value"] for entity in result.entities]) == (REPAIRABLE_TEXT, ["violin"])


def test_overlong_text_falls_back_to_intent_alone(lenient_model):
    result = lenient_model.understand(OVERLONG_TEXT)
    assert "the limit is 5,000" in result.error
    assert (result.repair.text, result.entities) == (OVERLONG_TEXT, [])
    assert result.intent == lenient_model.classifier.classify(OVERLONG_TEXT)


def test_unexpected_exception_is_logged_and_falls_back(lenient_model, monkeypatch, caplog):
    monkeypatch.setattr(type(lenient_model.repairer), "repair", lambda self, transcript: 1 / 0)
    result = lenient_model.understand(REPAIRABLE_TEXT)
    assert (result.repair.text, result.error, result.intent.name) == (REPAIRABLE_TEXT, "division by zero", "rent")
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize(("message", "expected_error"), [*INVALID_INPUTS, (OVERLONG_TEXT, "the limit is 5,000")])
def test_strict_model_raises_on_invalid_input(music_shop, message, expected_error):
    with pytest.raises(ReheardError, match=expected_error):
        replace(music_shop, strict=True).understand(message)


def test_classify_without_repair_ignores_malformed_metadata_unless_strict(lenient_model):
    message = ClientMessage(REPAIRABLE_TEXT, {"asr": "yes"})
    assert lenient_model.classify(message) == lenient_model.classifier.classify(REPAIRABLE_TEXT)
    with pytest.raises(ReheardError, match="`asr` must be"):
        replace(lenient_model, strict=True).classify(message)


def test_finalize_merges_external_entities_and_keeps_external_intent(music_shop):
    repair, intent = music_shop.repair("my fiddle is broken"), Intent("external", 0.5, ())
    external_entity = {"entity": "instrument", "value": "fiddle", "start": 3, "end": 9, "role": "own"}
    result = music_shop.finalize(repair.heard, repair, intent, [*build_term_entities(repair), external_entity])
    assert (result.intent, result.to_json()["entities"]) == (intent, [external_entity | {"value": "violin"}])


def test_finalize_removes_external_entity_that_overlaps_doubt(music_shop):
    repair = Repair("violer", "violer", doubts=(Doubt(0, 6, "violer", ("viola", "violin")),))
    external_entity = {"entity": "instrument", "value": "violer", "start": 0, "end": 6}
    assert music_shop.finalize(repair.heard, repair, None, [external_entity]).entities == []


def test_shadow_mode_is_read_once_at_load(monkeypatch):
    transcript = Transcript("play the glockenspeel for me", hints=("glockenspiel",))
    monkeypatch.setenv("REHEARD_MODE", "shadow")
    model = Model.load(None)
    monkeypatch.delenv("REHEARD_MODE")
    repair = model.repair(transcript)
    assert (model.shadow, repair.text, [edit.text for edit in repair.edits]) == (True, repair.heard, ["glockenspiel"])
    assert not Model.load(None).shadow


def test_retrain_keeps_ontology_and_options_and_replaces_training_data(music_shop):
    data = NluData((Example("hello there", "greet"), Example("see you later", "leave")))
    logs = [LabelledUtterance(1, Transcript("sea you"), "see you")]
    retrained = music_shop.retrain(data, [Example("we close at noon")], iter(logs))
    assert retrained.repairer.ontology == music_shop.repairer.ontology
    assert retrained.repairer.options == music_shop.repairer.options
    assert retrained.classifier.options == music_shop.classifier.options
    assert retrained.classifier.intents == ("greet", "leave")
    for sentence in ("hello there", "we close at noon", "see you"):
        assert retrained.repairer.is_training_sentence(sentence)


@pytest.mark.parametrize("name", ["repairer", "classifier"])
def test_load_rejects_component_without_settings_or_arrays(music_shop_directory, tmp_path, name):
    states = storage.load(music_shop_directory)
    for state in (storage.ComponentState({}, states[name].arrays), storage.ComponentState(states[name].settings)):
        storage.save(tmp_path, states | {name: state})
        with pytest.raises(ReheardError, match=f"{tmp_path.name}: .*damaged"):
            Model.load(tmp_path)
