"""Reads the synthetic bots in practice/bots, and expands their templates.

In a template, (a|b|) is a choice and {type} is a term of that type. The type `untyped` has terms without an entity.
"""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

PRACTICE_DIRECTORY = Path(__file__).with_name("practice")
RECORDED_ERRORS_PATH = PRACTICE_DIRECTORY / "recorded_errors.jsonl.xz"
UNTYPED = "untyped"

TermsByType = Mapping[str, Sequence[str]]

_CHOICE = re.compile(r"\(([^()]*)\)")
_SLOT = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class PracticeBot:
    name: str
    terms: TermsByType
    unlisted: TermsByType  # real values of the same types, many of them close to a term
    example_count: int
    examples: Sequence[str]  # templates of the developer's NLU data
    utterances: Sequence[str]  # templates of what callers say
    negatives: Sequence[str]  # correct sentences that are close to a term or an example


def load_bots() -> list[PracticeBot]:
    bots = []
    for path in sorted((PRACTICE_DIRECTORY / "bots").glob("*.yml")):
        fields = yaml.load(path.read_text(encoding="utf-8"), yaml.BaseLoader)
        terms = fields["terms"] or {}, fields.get("unlisted") or {}
        templates = fields["examples"], fields["utterances"], fields["negatives"]
        bots.append(PracticeBot(path.stem, *terms, int(fields["example_count"]), *templates))
    return bots


def load_sentences() -> list[str]:
    """Return synthetic sentences of no particular bot."""
    return (PRACTICE_DIRECTORY / "sentences.txt").read_text(encoding="utf-8").splitlines()


def expand_template(
    template: str,
    terms: TermsByType,
    rng: random.Random,
    unlisted: TermsByType | None = None,
    unlisted_rate: float = 0.0,
) -> str:
    """Return a sentence of `template`, with Rasa's entity annotations."""

    def fill_slot(slot: re.Match[str]) -> str:
        siblings = unlisted.get(slot[1]) if unlisted else None
        return f"[{rng.choice(siblings if siblings and rng.random() < unlisted_rate else terms[slot[1]])}]({slot[1]})"

    while _CHOICE.search(template):
        template = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), template)
    return " ".join(_SLOT.sub(fill_slot, template).split())
