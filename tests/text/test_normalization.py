import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reheard.lm import background
from reheard.phonetics.lexicon import PHONEMES, get_pronunciation
from reheard.text.normalization import Word, normalize_to_words, tokenize_with_offsets


@pytest.mark.parametrize(
    "case",
    [
        "16 oz → sixteen ounce",
        "8oz → eight ounce",
        "the g string → the g string",
        "$1,250 → one thousand two hundred fifty dollars",
        "1999 → nineteen ninety nine",
        "the 80s → the eighties",
        "21st → twenty first",
        "9:05 pm → nine oh five p m",
        "10:00 → ten",
        "2.5% → two point five percent",
        "007 → zero zero seven",
        "St Ann St → saint ann street",
        "Don’t, Bösendorfer! → don't bosendorfer",
        "Cafe\u0301 R&B → cafe r and b",
        "Москва 🎺 → москва",
    ],
)
def test_text_is_normalized_to_spoken_form(case):
    text, expected = case.split(" → ")
    assert " ".join(normalize_to_words(text)) == expected


def test_words_of_one_token_share_its_span():
    assert tokenize_with_offsets("Pay $21!") == [
        Word("pay", 0, 3),
        Word("twenty", 4, 7),
        Word("one", 4, 7),
        Word("dollars", 4, 7),
    ]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("0123456789,.:$' stndh"), max_size=30))
def test_arbitrary_text_gives_ordered_words_with_valid_pronunciations(text):
    words = tokenize_with_offsets(text)
    assert [word.start for word in words] == sorted(word.start for word in words)
    for word in words:
        assert word.text and 0 <= word.start < word.end <= len(text)
        assert all(phoneme < len(PHONEMES) for phoneme in get_pronunciation(word.text))
        assert background.compute_log_probability(word.text, words[0].text) < 0


def test_overlong_number_is_verbalized_digit_by_digit():
    assert normalize_to_words("9" * 5000) == ("nine",) * 5000
    assert normalize_to_words("1:" + "9" * 4998) == ("one", *("nine",) * 4998)
