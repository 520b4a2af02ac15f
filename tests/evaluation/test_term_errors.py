from reheard.evaluation.term_errors import build_term_matcher, contains_term, find_terms


def find_term_texts(terms, text, hints=()):
    return [(term, text[start:end]) for term, start, end in find_terms(build_term_matcher(terms), text, hints)]


def test_longest_term_matches_and_hints_are_terms():
    text = "A Japanese maple and 2 hostas for Ottoline"
    assert find_term_texts(["maple", "japanese", "japanese maple", "hosta"], text, hints=["ottoline"]) == [
        ("japanese maple", "Japanese maple"),
        ("ottoline", "Ottoline"),
    ]


def test_leftmost_of_overlapping_terms_matches_and_term_precedes_equal_hint():
    assert find_term_texts(["Wild Rose", "rose of sharon"], "wild rose of sharon", hints=["wild rose"]) == [
        ("Wild Rose", "wild rose")
    ]


def test_contains_term_compares_whole_normalized_words():
    assert contains_term("A 16 oz bag.", "sixteen ounce")
    assert not contains_term("a disaster", "aster")
