import itertools
import random

import pytest

from reheard.text.normalization import normalize_to_words
from reheard.text.phrase_matcher import PhraseMatcher

VOCABULARY = ("a", "b", "gram", "grams")


def build_matcher(*phrases):
    return PhraseMatcher((normalize_to_words(phrase), phrase) for phrase in phrases)


def sample_words(rng, min_length, max_length):
    return tuple(rng.choices(VOCABULARY, k=rng.randint(min_length, max_length)))


def find_all_by_brute_force(phrases, words):
    def singularize_units(sequence):
        return ["gram" if word == "grams" else word for word in sequence]

    matches = []
    for start, end in itertools.combinations(range(len(words) + 1), 2):
        span = singularize_units(words[start:end])
        if values := [value for phrase, value in phrases if singularize_units(phrase) == span]:
            matches.append((start, end, values))
    return matches


def select_longest_by_brute_force(matches):
    selected = []
    while matches:
        longest = max(matches, key=lambda match: (match[1] - match[0], -match[0]))
        selected.append(longest)
        matches = [match for match in matches if match[1] <= longest[0] or match[0] >= longest[1]]
    return sorted(selected)


def test_singular_and_plural_units_match_but_other_plurals_do_not():
    matcher = build_matcher("20 mg", "twenty milligrams", "oboe")
    assert matcher.get_values(normalize_to_words("twenty milligram")) == ["20 mg", "twenty milligrams"]
    assert not matcher.get_values(("oboes",))


def test_prefix_of_phrase_does_not_match():
    matcher = build_matcher("french horn case")
    assert not matcher.get_values(("french", "horn"))
    assert list(matcher.find_all(("a", "french", "horn"))) == []


def test_match_does_not_extend_past_last_word():
    assert list(build_matcher("horn case", "horn").find_all(("a", "horn"))) == [(1, 2, ["horn"])]


@pytest.mark.parametrize("phrases", [(), ("", "?!")])
def test_matcher_without_nonempty_phrases_matches_nothing(phrases):
    matcher = build_matcher(*phrases)
    assert not matcher.get_values(())
    assert list(matcher.find_all(("oboe",))) == matcher.find_longest(("oboe",)) == []


@pytest.mark.parametrize(
    ("phrases", "expected"),
    [
        (("new york", "york city hall"), [(1, 4, ["york city hall"])]),
        (("york city", "new york"), [(0, 2, ["new york"])]),
        (("york city hall", "new york", "new"), [(0, 1, ["new"]), (1, 4, ["york city hall"])]),
    ],
    ids=["longer_wins", "earlier_wins_tie", "shorter_fills_gap"],
)
def test_find_longest_resolves_overlaps(phrases, expected):
    assert build_matcher(*phrases).find_longest(normalize_to_words("new york city hall")) == expected


@pytest.mark.parametrize("seed", range(5))
def test_matcher_equals_brute_force(seed):
    rng, overlap_count = random.Random(seed), 0
    for _ in range(100):
        phrases = [(sample_words(rng, 0, 4), value) for value in range(rng.randint(0, 12))]
        matcher, words = PhraseMatcher(iter(phrases)), sample_words(rng, 0, 12)
        expected = find_all_by_brute_force(phrases, words)
        matches = list(matcher.find_all(words))
        assert sorted(matches) == expected
        assert [match[0] for match in matches] == [match[0] for match in expected]
        assert [matcher.get_values(words[start:end]) for start, end, _ in expected] == [match[2] for match in expected]
        expected_longest = select_longest_by_brute_force(expected)
        assert matcher.find_longest(words) == expected_longest
        overlap_count += len(expected_longest) < len(expected)
    assert overlap_count >= 30
