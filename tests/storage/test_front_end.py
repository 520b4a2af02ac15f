"""Pins the behaviour of the text front end to `FRONT_END_VERSION`.

Run this file as a script to record the snapshot of a new version. An existing snapshot is never overwritten.
"""

import hashlib
import json
from pathlib import Path

import pytest

from reheard.phonetics.distance import CONFUSION_COSTS
from reheard.phonetics.lexicon import (
    PHONEMES,
    VOWEL_COUNT,
    get_pronunciation,
    get_pronunciation_variants,
    load_dictionary,
    pronounce_letters,
)
from reheard.storage import FRONT_END_VERSION
from reheard.text import normalization

SNAPSHOT_PATH = Path(__file__).with_name("front_end") / f"version-{FRONT_END_VERSION}.json"
FAILURE_MESSAGE = (
    f"The text front end no longer behaves as version {FRONT_END_VERSION}, so stored models would silently give wrong "
    "results. If a dependency changed, constrain its version. If the change is intended, do not edit the snapshot: "
    "raise FRONT_END_VERSION in reheard/storage/manifest.py, add a migration for each component to "
    "_FRONT_END_MIGRATIONS in reheard/storage/migrations/__init__.py, and record the new snapshot with "
    "`python tests/storage/test_front_end.py`."
)

TEXTS = (
    "Don’t call O'Brien's well-known café, OK?",
    "Bösendorfer Cafe\u0301 Straße Łódź ﬁne İzmir",
    "Москва 東京 🎺 naïve",
    "0 7 13 42 105 1000 123456 1234567 1,250 12,345,678 007",
    "1066 1815 1900 1905 1999 2024",
    "1st 2nd 3rd 21st 100th the 80s the 1990's 6s",
    "2.5% 0.05 3.14159 -4 1/2 20° 5-10",
    "9:05 pm 10:00 am 12:30 07:45 1:234",
    "$1 $1999 £3.50 €1,000,000",
    "St Ann St by the St Paul Rd, Mt Hope Ave & Sunset Blvd",
    "Mr and Mrs Lee Jr vs Dr Wu, Prof Li etc.",
    "8oz 1 lb 2 lbs 3 kg 4 g 5 mg 6 mcg 7 ml 8 l 9 km 10 cm 11 mm 12 ft 13 mi",
    "1 min 2 mins 3 hr 4 hrs 5 sec 6 secs 7 GB 8 MB 9 TB 10 mph 11 tsp 12 tbsp",
    "the g string, a min, first mg",
    "ten milligrams, two feet, five degrees, six euros, two oboes",
    "A1B2 R&B U.S.A. mp3 x_y ann@example.com https://example.com/a?b=1",
)
WORDS = (
    *("a", "the", "oboe", "read", "either", "tomato", "data", "don't", "rhythm", "measure"),  # in the dictionary
    *("zorblat", "quenthorium", "rosuvastatin", "hydroxyzine", "okonkwo", "kubernetes", "zorblat's"),  # neural G2P
    *("mudguardbracket", "hydrochlorothiazide", "thrombophlebitis", "bottombracketspindle"),  # long compounds
    *("xkcd", "pdfs", "москва", "ab" * 20, "ab" * 21),  # letter names, another script, the length limit
)


def compute_sha256(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def format_phonemes(pronunciation):
    return " ".join(PHONEMES[phoneme] for phoneme in pronunciation)


def format_tokens(text):
    return " ".join(f"{word.text}@{word.start}:{word.end}" for word in normalization.tokenize_with_offsets(text))


def format_lookup_forms(text):
    return " ".join(map(normalization.get_lookup_form, normalization.normalize_to_words(text)))


SNAPSHOT_SECTIONS = {
    "tokens": lambda: {text: format_tokens(text) for text in TEXTS},
    "lookup_forms": lambda: {text: format_lookup_forms(text) for text in TEXTS},
    "word_classes": lambda: {
        "cardinals": " ".join(sorted(normalization.CARDINALS)),
        "number_words": " ".join(sorted(normalization.NUMBER_WORDS)),
        "function_words": " ".join(sorted(normalization.FUNCTION_WORDS)),
    },
    "phoneme_order": lambda: [" ".join(PHONEMES[:VOWEL_COUNT]), " ".join(PHONEMES[VOWEL_COUNT:])],
    "pronunciations": lambda: {
        word: " | ".join(map(format_phonemes, [get_pronunciation(word), *get_pronunciation_variants(word)]))
        for word in WORDS
    },
    "letter_names": lambda: format_phonemes(pronounce_letters("abcdefghijklmnopqrstuvwxyz")),
    "dictionary_sha256": lambda: compute_sha256(load_dictionary()),
    "confusion_costs_sha256": lambda: compute_sha256(CONFUSION_COSTS.tolist()),
}


@pytest.mark.parametrize("section", SNAPSHOT_SECTIONS)
def test_front_end_matches_snapshot_of_its_version(section):
    assert SNAPSHOT_PATH.exists(), f"Record {SNAPSHOT_PATH.name} with `python tests/storage/test_front_end.py`."
    expected = json.loads(SNAPSHOT_PATH.read_text(encoding="utf-8"))[section]
    assert SNAPSHOT_SECTIONS[section]() == expected, FAILURE_MESSAGE


if __name__ == "__main__":
    snapshot = {section: compute_section() for section, compute_section in SNAPSHOT_SECTIONS.items()}
    with SNAPSHOT_PATH.open("x", encoding="utf-8") as file:
        file.write(json.dumps(snapshot, indent=1, ensure_ascii=False) + "\n")
