import pytest

from reheard.phonetics import lexicon
from reheard.phonetics.distance import compute_phonetic_distance
from reheard.phonetics.g2p import predict_pronunciations
from reheard.phonetics.g2p_subword import select_pronunciation
from reheard.phonetics.lexicon import PHONEMES, get_pronunciation, load_dictionary


@pytest.mark.parametrize(
    ("word", "is_in_dictionary", "expected"),
    [("oboe", True, "OW B OW"), ("blorf", False, "B L AO R F"), ("xkcd", False, "EH K S K EY S IY D IY")],
    ids=["dictionary", "g2p", "letter_names"],
)
def test_get_pronunciation_returns_expected_phonemes(word, is_in_dictionary, expected):
    assert (word in load_dictionary()) == is_in_dictionary
    assert " ".join(PHONEMES[phoneme] for phoneme in get_pronunciation(word)) == expected


def test_batched_g2p_equals_single_word_g2p():
    words = ["zorblat", "a", "quenthorium" * 3, "flim"]
    assert predict_pronunciations(words) == {word: predict_pronunciations([word])[word] for word in words}


@pytest.mark.parametrize(
    ("prediction", "expected"), [("M AH G AA D", "M AH D G AA R D"), ("M UW D G ER D", "M UW D G ER D")]
)
def test_subword_pronunciation_replaces_only_prediction_with_wrong_consonants(prediction, expected):
    assert select_pronunciation("mudguard", prediction, {"mud": "M AH D", "guard": "G AA R D"}) == expected


def test_pronunciation_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(lexicon, "_MAX_CACHE_SIZE", 10)
    monkeypatch.setattr(lexicon, "_cache", {})
    for length in range(1, 30):
        get_pronunciation("x" * length)
        assert 1 <= len(lexicon._cache) <= 10


def test_distance_depends_on_pronunciation_and_not_spelling():
    assert compute_phonetic_distance("night", "Knight!") == 0
    assert (
        0 < compute_phonetic_distance("clarry net", "clarinet") < compute_phonetic_distance("cabinet", "trombone") <= 1
    )
