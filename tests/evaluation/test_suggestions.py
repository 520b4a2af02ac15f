from collections import Counter

from reheard.evaluation.suggestions import (
    find_confusable_intents,
    find_confusable_terms,
    format_sounds_like_yaml,
    suggest_sounds_like,
)
from reheard.evaluation.term_errors import TermStatistics
from reheard.ontology import Example, NluData, Term, build_ontology


def make_plant_terms(*names):
    return [Term(name, "plant", name) for name in names]


def make_statistics(term, *substitutions):
    return TermStatistics(term, len(substitutions), Counter(substitutions), Counter(substitutions))


def test_only_safe_variants_are_suggested():
    substitutions = "Few, sure", "", "for you", "freesia", "future", "feature", "wheelbarrow handle"
    terms, examples = make_plant_terms("fuchsia", "freesia"), [Example("deliver it in the future")]
    suggestions = suggest_sounds_like([make_statistics("fuchsia", *substitutions)], terms, examples)
    assert suggestions == [Term("fuchsia", "plant", "fuchsia", ("few sure",))]


def test_variant_that_occurs_in_an_example_is_not_suggested():
    statistics, terms = [make_statistics("fuchsia", "few sure")], make_plant_terms("fuchsia")
    assert len(suggest_sounds_like(statistics, terms, [Example("just a few"), Example("sure thing")])) == 1
    assert suggest_sounds_like(statistics, terms, [Example("A few, sure.")]) == []


def test_variant_shared_by_two_terms_is_not_suggested():
    statistics = [make_statistics(term, "few sure") for term in ("fuchsia", "freesia")]
    terms = make_plant_terms("fuchsia", "freesia")
    assert len(suggest_sounds_like(statistics[:1], terms, [])) == 1
    assert suggest_sounds_like(statistics, terms, []) == []


def test_suggestions_merge_into_ontology(write_file):
    nlu_data = NluData(lookups={"plant": ["No: 5", "on"]})
    suggestions = [Term("No: 5", "plant", "No: 5", ("know five",)), Term("on", None, "on", ("no",))]
    terms = build_ontology(nlu_data, write_file("sounds_like.yml", format_sounds_like_yaml(suggestions))).terms
    assert [(term.text, term.entity, term.sounds_like) for term in terms] == [
        ("No: 5", "plant", ("know five",)),
        ("on", "plant", ("no",)),
    ]
    assert len(build_ontology(nlu_data, write_file("empty.yml", format_sounds_like_yaml([]))).terms) == 2


def test_confusable_terms_are_paired_unless_they_are_synonyms():
    terms = [*make_plant_terms("thyme", "time", "magnolia", "rose", "植物"), Term("rows", "plant", "rose")]
    assert [set(pair) for pair in find_confusable_terms(terms)] == [{"thyme", "time"}]
    assert find_confusable_terms([]) == []


def test_confusable_intents_are_paired_by_closest_examples():
    examples = [Example("I can come", "yes"), Example("I can't come", "no"), Example("what time is it", "time")]
    assert find_confusable_intents(examples) == [["yes", "I can come", "no", "I can't come"]]
