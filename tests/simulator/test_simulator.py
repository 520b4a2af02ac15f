import itertools
import statistics

import pytest
from rapidfuzz.distance import Levenshtein

from reheard import Environment
from reheard.phonetics.distance import compute_phonetic_distance
from reheard.phonetics.lexicon import get_pronunciation
from reheard.simulator import Simulator, WordDecoder, compute_noise_level, load_general_sentences
from reheard.text.normalization import normalize_to_words

SENTENCES = load_general_sentences()[:200]


def measure_word_error_rate(snr_db):
    simulator = Simulator(1)
    error_count = sum(
        Levenshtein.distance(normalize_to_words(text), normalize_to_words(simulator.simulate_hypothesis(text, snr_db)))
        for text in SENTENCES
    )
    return error_count / sum(len(normalize_to_words(text)) for text in SENTENCES)


def test_word_error_rate_increases_as_snr_decreases():
    assert 0.03 < measure_word_error_rate(30) < measure_word_error_rate(10) < measure_word_error_rate(0) < 0.8


def test_mishear_returns_distinct_incorrect_hypotheses_by_descending_likelihood():
    hypotheses = Simulator().mishear("Send the invoice to Bartholomew.", count=8)
    texts = [hypothesis.text for hypothesis in hypotheses]
    likelihoods = [hypothesis.likelihood for hypothesis in hypotheses]
    assert len(set(texts)) == 8
    assert "send the invoice to bartholomew" not in texts
    assert likelihoods == sorted(likelihoods, reverse=True)
    assert sum(likelihoods) == pytest.approx(1)


def test_hypotheses_are_phonetically_close_to_reference():
    simulator = Simulator()
    hypothesis_distance = statistics.mean(
        compute_phonetic_distance(text, hypothesis.text) for text in SENTENCES for hypothesis in simulator.mishear(text)
    )
    unrelated_distance = statistics.mean(itertools.starmap(compute_phonetic_distance, itertools.pairwise(SENTENCES)))
    assert hypothesis_distance < unrelated_distance / 3


def test_seed_determines_hypotheses():
    first, repeated, other_seed = (
        [Simulator(seed).simulate_hypothesis(text, 0) for text in SENTENCES[:20]] for seed in (3, 3, 4)
    )
    assert first == repeated != other_seed


def test_nbest_list_is_distinct_and_sorted_by_descending_score():
    nbest = Simulator(2).simulate_nbest(normalize_to_words("move the piano to the cellar"), Environment(snr_db=0), 10)
    scores = [entry.score for entry in nbest]
    assert len({entry.text for entry in nbest}) == len(nbest) > 1
    assert scores == sorted(scores, reverse=True)


def test_decoder_outputs_words_of_its_vocabulary():
    phonemes = get_pronunciation("ice") + get_pronunciation("cream")
    assert WordDecoder({"i": -2, "scream": -5, "table": -5}).decode_phonemes(phonemes)[0][1] == ("i", "scream")


def test_noise_level_depends_on_snr_and_scene():
    assert compute_noise_level(Environment()) is None
    assert compute_noise_level(Environment("moon")) is None
    assert compute_noise_level(Environment("quiet")) == 0
    assert compute_noise_level(Environment("street", 0)) > compute_noise_level(Environment("street")) > 0
    assert compute_noise_level(Environment("kitchen", 5)) != compute_noise_level(Environment("wind", 5))


@pytest.mark.parametrize("text", ["", "👍"])
def test_mishear_returns_nothing_for_text_without_words(text):
    assert Simulator().mishear(text, count=3) == []


@pytest.mark.parametrize("text", ["привет мир", "a"])
def test_mishear_handles_non_latin_and_single_phoneme_text(text):
    texts = [hypothesis.text for hypothesis in Simulator().mishear(text, count=20)]
    assert texts and text not in texts
