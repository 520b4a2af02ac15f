"""In a case, [X] is an asserted value and {Y} a rejected one. A suffix such as `:2` gives a second entity type."""

import random
import re

import pytest

from reheard.ontology.nlu_reader import parse_example
from reheard.slots.corrections import CueType, find_rejections, is_addition
from reheard.slots.example_patterns import ExamplePatterns
from reheard.slots.tokens import ValueSpan

CORRECTIONS = [
    "[tea], not {coffee}",
    "Not {coffee}, [tea].",
    "no, not the {coffee}, the [tea] please",
    "not, um, {coffee}, [tea]",
    "I said [Oslo], not {Bergen}",
    "to [Oslo] and not to {Bergen}",
    "It isn't {Bergen}, it's [Oslo].",
    "[tea] instead of {coffee}",
    "Instead of going to {Bergen}, I'll go to [Oslo].",
    "I'd like [tea] rather than a {coffee}",
    "change {coffee} to [tea]",
    "switch it from {Bergen} to [Oslo]",
    "I don't want {coffee}, I want [tea].",
    "I didn't say {Bergen}, I said [Oslo].",
    "Don't send it to {Bergen}, send it to [Oslo].",
    "forget the {coffee}, get me a [tea]",
    "{coffee}, sorry, [tea]",
    "{Coffee}. No, wait. [Tea].",
    "{coffee}, uh, I mean [tea]",
    "{coffee}, no, [tea]",
    "{coffee}, or rather [tea]",
    "{coffee}, scratch that, [tea]",
    "a {coffee}, actually, make that a [tea]",
    "book {Bergen}, sorry, book [Oslo]",
    "to {Bergen} on [Friday:2], oh no, I meant to [Oslo]",
    "{coffee}, sorry, {milk}, no, [tea]",
    "{coffee}, no, not {coffee}, [tea]",
    "[tea], no, not {coffee}",
    "[milk] and {coffee}, sorry, [tea]",
    "not {coffee}, [milk] and [tea]",
    "not {coffee} or {milk}, [tea]",
    "[small], not {large} [latte:2]",
    "{Bergen} is wrong, it's [Oslo]",
    "not {coffee}, but [tea]",
    "not that one, [tea]",
    "We used to get {coffee}, but now he's on [tea]",
]
REJECTIONS_ALONE = [
    "not {coffee}",
    "No, not the one in {Bergen}.",
    "anything but {coffee}",
    "any city except {Bergen}",
    "anywhere other than {Bergen} or {Oslo}",
    "everything but {coffee}, {milk} and {tea}",
    "neither {coffee} nor {tea}",
    "I never asked for {coffee}",
    "I'm not interested in {Bergen}",
    "please don't use my {gold card}",
    "I don't want to fly to {Bergen}",
    "not the {gold} card or the {blue} card",
    "the {gold} card is wrong",
    "the {gold} card, sorry, I mean the platinum card",
    "not the {large} {latte:2}",
    "{coffee}, no, wait",
    "{coffee}, never mind",
    "{coffee}, sorry, I mean rooibos",
    "send it to {Ann}, sorry, to Bob",
    "no more {coffee}",
    "I won't need {coffee}",
    "I don't think it's {coffee}",
    "I didn't order {coffee}",
    "I never ordered {coffee}",
    "not the 10 mg {aspirin}",
    "{Ann}. No, wait, that's the wrong person.",
    "{coffee}, I mean, water",
]
ASSERTIONS = [
    "[tea] and [coffee]",
    "[tea], [milk] or [coffee]",
    "[tea], oh wait, and [coffee]",
    "[tea], actually [coffee] too",
    "why not [tea]",
    "why don't you send it to [Oslo]",
    "I can't find my [gold card]",
    "I didn't get my [tea]",
    "my [gold card] is not working",
    "I'm not allergic to [nuts]",
    "don't forget the [milk]",
    "I don't mind [coffee]",
    "I don't know, [tea] I think",
    "I'm not sure, maybe [tea]",
    "I don't want to run out of [tea]",
    "I don't need the [tea] until Friday",
    "not only [tea] but also [coffee]",
    "nothing but [tea]",
    "I don't want anything except [tea]",
    "Isn't [Oslo] closer?",
    "don't you have [tea]",
    "no, [tea]",
    "sorry, I meant [tea]",
    "[tea], sorry, [tea]",
    "[tea], no rush",
    "[tea], no thanks",
    "[tea], sorry for the trouble",
    "[tea], sorry to bother you, is the [coffee] ready",
    "[latte], sorry, [large:2]",
    "change my flight from [Oslo] to [Bergen]",
    "I can't wait for my [tea]",
    "I have no more [tea]",
    "no more [tea] left",
    "I used to get [tea] and [coffee]",
    "[aspirin], I mean, the tablets",
    "[aspirin], sorry, forgot",
    "no [olives]",
    "without [olives]",
]


def parse_case(case):
    """Return the text, its spans, and whether each is rejected."""
    text, spans, expected = "", [], []
    for plain, bracket, value, entity_type in re.findall(r"([^\[{]*)(?:([\[{])([^:\]}]+):?(\d?)[\]}])?", case):
        text += plain
        if value:
            spans.append(ValueSpan(len(text), len(text) + len(value), frozenset([entity_type or "1"]), value.lower()))
            expected.append(bracket == "{")
            text += value
    return text, spans, expected


@pytest.mark.parametrize("has_punctuation", [True, False])
@pytest.mark.parametrize("case", [*CORRECTIONS, *REJECTIONS_ALONE, *ASSERTIONS])
def test_rejected_values(case, has_punctuation):
    text, spans, expected = parse_case(case if has_punctuation else re.sub("[,.?]", "", case).lower())
    assert [rejection is not None for rejection in find_rejections(text, spans)] == expected


@pytest.mark.parametrize("case", ["No, it's not. [Tea].", "I hope not, [tea] please", "it's [tea], no?"])
def test_punctuation_ends_scope_of_cue(case):
    text, spans, _ = parse_case(case)
    assert find_rejections(text, spans) == [None]


@pytest.mark.parametrize(
    "case", ["{tea}, no {coffee}", "{Tea}. No {coffee}.", "{tea} no [coffee]", "[tea], no [ice:2]"]
)
def test_no_after_single_pause_is_ambiguous(case):
    text, spans, expected = parse_case(case)
    assert [rejection is not None for rejection in find_rejections(text, spans)] == expected


def test_example_with_no_before_value_exempts_ambiguous_values():
    patterns = ExamplePatterns.from_examples([parse_example("no [olives](topping)", "order")])
    spans = [ValueSpan(start, end, frozenset(["topping"])) for start, end in ((0, 3), (8, 14))]
    assert find_rejections("ham, no onions", spans, lambda *args: patterns.is_exempt(*args, None)) == [None, None]


def test_rejection_describes_cue_and_can_be_exempted():
    text, spans, _ = parse_case("[tea] instead of the {coffee}")
    _, rejection = find_rejections(text, spans)
    assert (rejection.cue_type, rejection.cue, rejection.has_replacement) == (CueType.SUBSTITUTION, "instead of", True)
    assert find_rejections(text, spans, lambda span, rejection: span.value == "coffee") == [None, None]


def test_chain_of_retractions_asserts_only_last_value():
    rng = random.Random(0)
    markers = ["sorry", "no wait", "I mean", "actually", "no, make that", "um, no,", "scratch that"]
    for _ in range(200):
        *retracted, last = rng.sample(["4471", "New York", "$50", "St. Ives", "No Doubt", "3:15"], rng.randint(1, 5))
        case = "".join(f"{{{value}}}{rng.choice([', ', ' ', '. '])}{rng.choice(markers)} " for value in retracted)
        text, spans, expected = parse_case(f"{case}[{last}]".replace(":", "."))
        assert [rejection is not None for rejection in find_rejections(text, spans)] == expected, text


@pytest.mark.parametrize(
    ("case", "expected"), [("and [tea]", True), ("I also need [tea]", True), ("[tea] as well", True), ("[tea]", False)]
)
def test_addition(case, expected):
    text, (span,), _ = parse_case(case)
    assert is_addition(text, span) == expected
