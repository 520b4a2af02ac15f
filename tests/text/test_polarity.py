import random
from pathlib import Path

import pytest
import yaml

from reheard.text.polarity import Polarity, classify_polarity

PROMPT = "Shall I order it?"
TRANSFER_PROMPT = "That's $55.50 from checking to savings. Would you like me to transfer it?"
REPLIES = {
    label: [reply.strip() for reply in replies.split("|")]
    for label, replies in yaml.safe_load(Path(__file__).with_name("replies.yml").read_text(encoding="utf-8")).items()
}
QUALIFIERS = [
    "but",
    "not",
    "no",
    "wait",
    "maybe",
    "if it is free",
    "tomorrow",
    "can I",
    "I guess",
    "um",
    "zorblat",
    "?",
]


def get_label(text, prompt=PROMPT):
    polarity = classify_polarity(text, prompt)
    return "yes" if polarity.is_yes else "no" if polarity.is_no else "other"


@pytest.mark.parametrize("expected_label", REPLIES)
def test_replies_get_their_labels(expected_label):
    assert [reply for reply in REPLIES[expected_label] if get_label(reply) != expected_label] == []


@pytest.mark.parametrize("prompt", [None, TRANSFER_PROMPT, "Which one?", "Shall I cancel the order, or keep it?"])
def test_no_prompt_makes_other_reply_a_yes(prompt):
    assert [reply for reply in REPLIES["no"] + REPLIES["other"] if get_label(reply, prompt) == "yes"] == []


def test_qualified_yes_is_never_a_yes():
    rng = random.Random(0)
    for _ in range(1000):
        reply = " ".join(rng.sample(REPLIES["yes"], rng.randint(1, 2))).rstrip("?")
        text = f"{reply} {rng.choice(QUALIFIERS)}"
        assert get_label(text) != "yes", text


def test_yes_combined_with_no_is_never_a_yes():
    rng = random.Random(0)
    for _ in range(1000):
        text = ", ".join(rng.sample([rng.choice(REPLIES["yes"]), rng.choice(REPLIES["no"])], 2))
        assert get_label(text) != "yes", text


@pytest.mark.parametrize(
    ("text", "prompt", "expected_label"),
    [
        ("yes, transfer it", TRANSFER_PROMPT, "yes"),
        ("yes, from checking to savings", TRANSFER_PROMPT, "yes"),
        ("yes, $55.50", TRANSFER_PROMPT, "yes"),
        ("yes, $50", TRANSFER_PROMPT, "other"),
        ("yes, from savings to checking", TRANSFER_PROMPT, "other"),
        ("yes, to checking", TRANSFER_PROMPT, "other"),
        ("yes, from", TRANSFER_PROMPT, "other"),
        ("okay, from checking", TRANSFER_PROMPT, "other"),
        ("yes, is that right", "Is that right?", "other"),
        ("yes, savings", "Shall I use checking or savings?", "other"),
        ("yes, Xanax", "We don't have Xanax. Is Zantac okay?", "other"),
        ("yes, cancel it", "Do you want to cancel the order?", "yes"),
        ("yes, send it", "Do you want to cancel the order?", "other"),
        ("don't send it", "Do you want to cancel the order?", "other"),
        ("cancel", "Do you want to cancel the order?", "other"),
    ],
)
def test_yes_may_echo_only_the_prompt(text, prompt, expected_label):
    assert get_label(text, prompt) == expected_label


@pytest.mark.parametrize(
    ("text", "prompt", "expected_polarity"),
    [
        ("go ahead", None, Polarity.CLEAR_YES),
        ("right", None, Polarity.WEAK_YES),
        ("right", PROMPT, Polarity.CLEAR_YES),
        ("right", "Is that all? Say yes or no.", Polarity.CLEAR_YES),
        ("okay, thank you", PROMPT, Polarity.WEAK_YES),
        ("negative", None, Polarity.CLEAR_NO),
        ("negative", "What was the result?", Polarity.WEAK_NO),
        ("no, cancel it", PROMPT, Polarity.WEAK_NO),
        ("yes " * 25, None, Polarity.CLEAR_YES),
        ("yes " * 25 + "but wait", None, Polarity.OTHER),
        ("yes" + " " * 500 + "but wait", None, Polarity.OTHER),
        ("", "", Polarity.OTHER),
    ],
)
def test_strength_depends_on_words_and_prompt(text, prompt, expected_polarity):
    assert classify_polarity(text, prompt) is expected_polarity
