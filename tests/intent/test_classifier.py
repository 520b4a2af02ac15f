import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reheard import Alternative, Transcript
from reheard.intent import channels

FALLBACK_THRESHOLD = 0.3


@pytest.mark.parametrize(
    ("text", "expected_intent"),
    [
        ("Could you renew it for 2 more weeks?", "renew"),
        ("HOW MUCH IS MY FINE", "fines"),
        ("what time do you open on saturdays", "faq"),
        ("thank you so much, goodbye", "thank+goodbye"),
        ("a wasp is flying around the room", "report_wasp"),
        ("re new my lone", "renew"),
        ("what are the late fleas", "fines"),
        ("open ink times pleas", "faq"),
    ],
)
def test_classifies_unseen_and_misrecognized_text(library_classifier, text, expected_intent):
    intent = library_classifier.classify(text)
    assert intent.name == expected_intent
    assert intent.confidence > FALLBACK_THRESHOLD


def test_small_held_out_set_keeps_word_and_phoneme_weights_positive(library_classifier):
    word_weight, phoneme_weight = library_classifier.to_state().arrays["words_stack.combination_weights"][:2]
    assert word_weight > 0.2 and phoneme_weight > 0.2


def test_training_examples_get_their_intents_with_high_confidence(library_classifier, library_data):
    intents = [library_classifier.classify(example.text) for example in library_data.examples]
    assert [intent.name for intent in intents] == [example.intent for example in library_data.examples]
    assert min(intent.confidence for intent in intents) > 0.8


@pytest.mark.parametrize(
    "text",
    [
        "quarterly revenue grew by nine percent",
        "a large latte with oat milk",
        "turn the kitchen lights blue",
        "",
        "你好",
    ],
)
def test_out_of_scope_text_is_below_fallback_threshold(library_classifier, text):
    assert library_classifier.classify(text).confidence < FALLBACK_THRESHOLD


def test_lookup_term_selects_intent_with_its_entity_type(library_classifier):
    assert library_classifier.classify("have you got Barchester Towers").name == "borrow"
    assert library_classifier.classify("have you got Bicycle Thieves").name == "watch"


@pytest.mark.parametrize(
    ("text", "requested_slot", "expected_intent"),
    [
        ("have you got Rebecca", "book", "borrow"),
        ("have you got Rebecca", "film", "watch"),
        ("when are you closing", "film", "faq"),
    ],
)
def test_requested_slot_resolves_only_ambiguous_text(library_classifier, text, requested_slot, expected_intent):
    assert library_classifier.classify(Transcript(text, requested_slot=requested_slot)).name == expected_intent


def test_repaired_text_outweighs_hypothesis(library_classifier):
    assert library_classifier.classify("when who my loom", repaired="renew my loan").name == "renew"
    assert library_classifier.classify("when do you open up", repaired="renew my loan").name == "renew"
    assert library_classifier.classify("when do you open up").name == "faq"


def test_nbest_list_changes_confidence_independently_of_score_scale(library_classifier):
    def compute_confidence(*scores):
        alternatives = tuple(map(Alternative, ("my lines", "my fines", "pay my fines"), scores))
        return dict(library_classifier.classify(Transcript("my lines", alternatives)).ranking)["fines"]

    by_score = compute_confidence(-1, -2, -3)
    by_rank = compute_confidence(*(-math.log(rank) for rank in (1, 2, 3)))
    assert min(by_score, by_rank) > 1.2 * compute_confidence()
    assert by_score != pytest.approx(by_rank)
    for scores in [(0.9, 0.6, 0.3), (4e299, 0, -4e299)]:
        assert compute_confidence(*scores) == pytest.approx(by_score)
    for scores in [(None, None, None), (7, 7, 7), (1, None, 5)]:
        assert compute_confidence(*scores) == pytest.approx(by_rank)


TEXTS = st.text(st.characters(exclude_categories=()), max_size=60)  # includes lone surrogates, which JSON allows


@settings(max_examples=60, deadline=None, derandomize=True)
@given(TEXTS, st.lists(TEXTS, max_size=3), TEXTS, st.sampled_from([1, 1, 500]))
def test_any_text_gets_complete_sorted_ranking(library_classifier, text, alternatives, prompt, repeat_count):
    transcript = Transcript(text * repeat_count, tuple(map(Alternative, alternatives)), prompt=prompt)
    intent = library_classifier.classify(transcript)
    names, confidences = zip(*intent.ranking, strict=True)
    assert sorted(names) == list(library_classifier.intents)
    assert (intent.name, intent.confidence) == intent.ranking[0]
    assert list(confidences) == sorted(confidences, reverse=True)
    assert confidences[-1] >= 0 and sum(confidences) <= 1 + 1e-9


def test_contextual_encoder_runs_only_if_static_stage_is_uncertain(library_classifier, monkeypatch):
    word_channels = library_classifier._model.scorer.encoders.word_channels
    encoded_texts, encode = [], word_channels[channels.WORDS]
    monkeypatch.setitem(word_channels, channels.WORDS, lambda text: encoded_texts.append(text) or encode(text))
    certain_text, uncertain_text = "please renew my loan again", "the volcano erupted at dawn"
    assert library_classifier.classify(certain_text).name == "renew"
    assert library_classifier.classify(uncertain_text).confidence < FALLBACK_THRESHOLD
    assert encoded_texts == [uncertain_text]


def test_concurrent_results_equal_sequential_results(library_classifier, library_data):
    texts = [f"well, {example.text}" for example in library_data.examples]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(library_classifier.classify, texts)) == list(map(library_classifier.classify, texts))
