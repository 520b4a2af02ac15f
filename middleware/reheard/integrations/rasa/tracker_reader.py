"""Reads user turns from Rasa's JSON exports: a tracker, a list of trackers, JSON Lines, or event broker output."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reheard.errors import ReheardError
from reheard.io.text_files import Paths, normalize_paths
from reheard.transcript import Doubt, Edit, Transcript

_VALUE_START = re.compile(r"[^\s\ufeff]")


@dataclass(frozen=True)
class UserTurn:
    """One user message, with the input and the output of the pipeline that served it."""

    id: str
    sender_id: str
    transcript: Transcript
    corrected_text: str
    predicted_intent: str | None
    edits: tuple[Edit, ...]
    doubts: tuple[Doubt, ...]


@dataclass
class _DialogueState:
    """The part of a tracker's state that the Repairer reads, rebuilt from events."""

    sender_id: str
    turn_count: int = 0
    prompt: str | None = None
    requested_slot: str | None = None

    def apply_event(self, event: dict[str, Any]) -> UserTurn | None:
        """Update the state with `event`. Return the turn if it is a user message with valid `asr` metadata."""
        event_type = event["event"]
        if event_type == "bot" and event.get("text"):
            self.prompt = event["text"]
        elif event_type == "slot" and event["name"] == "requested_slot":
            self.requested_slot = event.get("value")
        elif event_type in ("restart", "session_started"):
            self.prompt = self.requested_slot = None
        elif event_type == "reset_slots":
            self.requested_slot = None
        elif event_type == "user" and event.get("text"):
            self.turn_count += 1
            return self._parse_user_event(event)
        return None

    def _parse_user_event(self, event: dict[str, Any]) -> UserTurn | None:
        metadata = event["metadata"] if isinstance(event.get("metadata"), dict) else {}
        parse_data = event.get("parse_data") or {}
        repair = parse_data.get("repair") or {}
        # reheard's channels store the corrected text as `text` and the hypothesis in the metadata.
        # Rasa's own channels store the hypothesis as `text`.
        hypothesis = metadata["heard"] if isinstance(metadata.get("heard"), str) else event["text"]
        try:
            transcript = Transcript.from_metadata(hypothesis, metadata)
        except ReheardError:
            return None  # the live pipeline rejected the same input, so there is no repair to review
        # The file is user input: convert the values that callers compute with, so that a wrong type fails here.
        edits = (Edit.from_json({**edit, "confidence": float(edit["confidence"])}) for edit in repair.get("edits", ()))
        doubts = (
            Doubt.from_json({**doubt, "candidates": map(str, doubt["candidates"])})
            for doubt in repair.get("doubts", ())
        )
        return UserTurn(
            id=f"{self.sender_id} turn {self.turn_count}",
            sender_id=self.sender_id,
            transcript=replace(transcript, prompt=self.prompt, requested_slot=self.requested_slot),
            corrected_text=repair.get("text", event["text"]),
            predicted_intent=(parse_data.get("intent") or {}).get("name"),
            edits=tuple(edits),
            doubts=tuple(doubts),
        )


def read_turns(paths: Paths) -> Iterator[UserTurn]:
    """Yield the user turns in the exports at `paths`. A turn that occurs in several exports is yielded once.

    Raises:
        ReheardError: A file is not UTF-8 JSON, is not a tracker or event export, or contains no events.
    """
    seen_keys: set[tuple[str, str]] = set()
    for path in normalize_paths(paths):
        states: dict[str, _DialogueState] = {}
        for line_number, value in _read_json_values(path):
            try:
                for sender_id, event in _iterate_events(value):
                    if turn := states.setdefault(sender_id, _DialogueState(sender_id)).apply_event(event):
                        if (key := (sender_id, str(event.get("timestamp") or turn.id))) not in seen_keys:
                            yield turn
                        seen_keys.add(key)
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                raise ReheardError(
                    f"{path}, line {line_number}: expected a Rasa tracker or event ({type(error).__name__}: {error})"
                ) from error
        if not states:
            raise ReheardError(f"{path}: the export contains no events")


def _read_json_values(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield each of the concatenated JSON values in `path`, with the number of its first line."""
    try:
        text = path.read_text(encoding="utf-8-sig")  # not line by line: an export is often a single line
    except UnicodeError as error:
        raise ReheardError(f"{path}: the file is not UTF-8 text. Save it as UTF-8") from error
    decoder, position, line_number = json.JSONDecoder(), 0, 1
    while match := _VALUE_START.search(text, position):
        line_number += text.count("\n", position, match.start())
        try:
            value, position = decoder.raw_decode(text, match.start())
        except (ValueError, RecursionError) as error:
            error_line, cause = getattr(error, "lineno", line_number), getattr(error, "msg", error)
            raise ReheardError(f"{path}, line {error_line}: not valid JSON: {cause}") from error
        yield line_number, value
        line_number += text.count("\n", match.start(), position)


def _iterate_events(value: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield `(sender_id, event)` from a tracker, an event, or a list of either."""
    for item in value if isinstance(value, list) else [value]:
        for event in [item] if "event" in item else item["events"]:
            yield str(item.get("sender_id", "")), event
