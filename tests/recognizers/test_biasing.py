from hypothesis import given, settings
from hypothesis import strategies as st

from reheard.recognizers.biasing import select_hints


def count_words(phrase):
    return len(phrase.split())


def test_new_unigrams_have_priority_over_new_bigrams_and_duplicates_are_dropped():
    hints = ["red wine", "white tea", "red tea", "wine", "red wine", "cider"]
    assert select_hints(hints, count_words, 5) == ["red wine", "white tea", "cider"]
    assert select_hints(hints, count_words, 99) == ["red wine", "white tea", "red tea", "cider"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("ab \n", max_size=8)), st.integers(0, 30))
def test_selected_hints_are_a_subsequence_within_the_budget(hints, token_budget):
    selected = select_hints(hints, len, token_budget)
    normalized = [" ".join(hint.split()) for hint in hints]
    assert bool(selected) == any(0 < len(phrase) <= token_budget for phrase in normalized)
    assert sum(map(len, selected)) <= token_budget
    remaining = iter(normalized)
    assert all(phrase and phrase in remaining for phrase in selected)
