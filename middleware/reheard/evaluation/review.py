"""Ranks logged turns by the expected benefit of labelling them."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace

from reheard.integrations.rasa.tracker_reader import UserTurn
from reheard.text.normalization import FUNCTION_WORDS, NUMBER_WORDS, Words, normalize_to_words

EDIT_CONFIDENCE_THRESHOLD = 0.8  # an edit with a lower confidence needs review
MIN_OOV_CONVERSATIONS = 3  # an out-of-vocabulary word needs review once this many conversations contain it

_DOUBT_WEIGHT = 3.0
_FALLBACK_WEIGHT = 2.0
_EDIT_WEIGHT = 4.0  # multiplied by 1 - confidence
_MAX_OOV_WEIGHT = 2.0


@dataclass(frozen=True)
class ReviewItem:
    """A turn that represents `turn_count` turns with the same words after the same prompt."""

    turn: UserTurn
    turn_count: int
    reasons: dict[str, float]  # description -> weight

    @property
    def weight(self) -> float:
        """The sum of the weights of `reasons`."""
        return sum(self.reasons.values())


def select_review_items(
    turns: Iterable[UserTurn], vocabulary: Container[str], keep_slots: Container[str]
) -> list[ReviewItem]:
    """Return the `turns` that have a reason for review, highest priority first.

    A word is out of vocabulary if it is not in `vocabulary` and is not a function word or a number. Typed text and
    payloads are excluded, and so are answers to `keep_slots`, which are never repaired and are often secrets.
    """
    items: dict[tuple[Words, str | None], ReviewItem] = {}
    senders_by_oov_word: defaultdict[str, set[str]] = defaultdict(set)
    for turn in turns:
        transcript = turn.transcript
        if transcript.spoken is False or transcript.text.startswith("/") or transcript.requested_slot in keep_slots:
            continue
        for word in _find_oov_words(turn, vocabulary):
            senders_by_oov_word[word].add(turn.sender_id)
        key = normalize_to_words(transcript.text), transcript.prompt
        item = ReviewItem(turn, 1, _find_reasons(turn))
        if previous := items.get(key):
            item = replace(item if item.weight > previous.weight else previous, turn_count=previous.turn_count + 1)
        items[key] = item
    for item in items.values():
        for word in _find_oov_words(item.turn, vocabulary):
            # Each word is attributed to its first item only, so that one frequent word cannot fill the sheet.
            if (conversation_count := len(senders_by_oov_word.pop(word, ()))) >= MIN_OOV_CONVERSATIONS:
                weight = min(_MAX_OOV_WEIGHT, conversation_count / MIN_OOV_CONVERSATIONS / 2)
                item.reasons[f"unknown word in {conversation_count} conversations: {word}"] = weight
    selected = [item for item in items.values() if item.reasons]
    return sorted(selected, key=lambda item: -item.weight * item.turn_count**0.5)


def _find_reasons(turn: UserTurn) -> dict[str, float]:
    reasons = {f"doubt: {' or '.join(doubt.candidates)}": _DOUBT_WEIGHT for doubt in turn.doubts}
    if turn.predicted_intent == "nlu_fallback":
        reasons["fallback"] = _FALLBACK_WEIGHT
    for edit in turn.edits:
        if edit.confidence < EDIT_CONFIDENCE_THRESHOLD:
            reasons[f"unsure edit: {edit.heard.strip()} → {edit.text.strip()}"] = _EDIT_WEIGHT * (1 - edit.confidence)
    return reasons


def _find_oov_words(turn: UserTurn, vocabulary: Container[str]) -> list[str]:
    return [
        word
        for word in normalize_to_words(turn.corrected_text)
        if not (word in vocabulary or word in FUNCTION_WORDS or word in NUMBER_WORDS)
    ]
