"""The input and output types of the text pipeline, and their JSON serializers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from reheard.errors import ReheardError

MAX_CHARACTERS = 5000
MAX_ALTERNATIVES = 50
MAX_HINTS = 5000
MAX_HINT_CHARACTERS = 200

_JSON_TYPE_NAMES: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}


@dataclass(frozen=True)
class Alternative:
    """An entry of the recognizer's N-best list. A higher `score` is better; its scale is arbitrary."""

    text: str
    score: float | None = None

    def to_json(self) -> dict[str, Any]:
        """Return the JSON object of one item of `alternatives`."""
        return {"text": self.text, "score": self.score}


@dataclass(frozen=True)
class Environment:
    """The acoustic scene and the signal-to-noise ratio. None means unknown."""

    scene: str | None = None
    snr_db: float | None = None

    def to_json(self) -> dict[str, Any]:
        """Return the JSON object of `environment`."""
        return {"scene": self.scene, "snr_db": self.snr_db}


@dataclass(frozen=True)
class Hint:
    """A term that applies to one message. A string in `Transcript.hints` is equivalent to `Hint(string)`.

    Attributes:
        text: The written form.
        entity: The entity type that the hint fills. With None, it is inferred from the context.
        value: The entity's value. None selects `text`.
        sounds_like: Phonetic respellings of `text`.

    Raises:
        ReheardError: An attribute has the wrong type.
    """

    text: str
    entity: str | None = None
    value: str | None = None
    sounds_like: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise ReheardError("a hint needs a `text` that is a string")
        for name, value in (("entity", self.entity), ("value", self.value)):
            if value is not None and not (isinstance(value, str) and value.strip()):
                raise ReheardError(f"a hint's `{name}` must be a non-empty string, not {str(value)[:40]!r}")
        respellings: object = (self.sounds_like,) if isinstance(self.sounds_like, str) else self.sounds_like
        if not isinstance(respellings, list | tuple) or not all(isinstance(text, str) for text in respellings):
            raise ReheardError("a hint's `sounds_like` must be a string or a list of strings")
        object.__setattr__(self, "sounds_like", tuple(respellings))

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Hint":
        """Deserialize `fields`. A numeric `value` becomes a string. Raises `ReheardError` for an invalid field."""
        if unknown_names := sorted(map(str, fields.keys() - {"text", "entity", "value", "sounds_like"})):
            raise ReheardError(
                f"a hint has no field `{unknown_names[0][:40]}`. Its fields are: text, entity, value, sounds_like"
            )
        text: Any = fields.get("text")
        value, sounds_like = fields.get("value"), fields.get("sounds_like")
        value = str(value) if type(value) in (int, float) else value
        return cls(text, fields.get("entity"), value, () if sounds_like is None else sounds_like)

    def to_json(self) -> dict[str, Any]:
        """Return the JSON object of one item of `hints`. Empty fields are omitted."""
        fields = {"entity": self.entity, "value": self.value, "sounds_like": list(self.sounds_like)}
        return {"text": self.text} | {name: value for name, value in fields.items() if value}


@dataclass(frozen=True)
class Transcript:
    """A recognizer's hypothesis with its acoustic and dialogue context.

    Attributes:
        text: The top hypothesis.
        alternatives: The N-best list, best first.
        environment: The acoustic conditions.
        hints: Terms that apply to this message only.
        prompt: The bot's last utterance.
        requested_slot: The slot that the bot requested.
        spoken: True for speech. False for typed text, which is never edited. None if the modality is unknown, in
            which case only high-confidence edits are applied.
        previous_doubts: The doubts of the speaker's previous message, to which this one may reply.
    """

    text: str
    alternatives: tuple[Alternative, ...] = ()
    environment: Environment = Environment()
    hints: tuple[str | Hint, ...] = ()
    prompt: str | None = None
    requested_slot: str | None = None
    spoken: bool | None = True
    previous_doubts: tuple["Doubt", ...] = ()

    @classmethod
    def from_json(cls, text: str, fields: Mapping[str, Any], spoken: bool | None = True) -> "Transcript":
        """Return the transcript of `text` with the context in `fields`, a row or a message's `asr` object.

        Every field is optional and nullable. Raises `ReheardError` if a field has the wrong type.
        """
        environment = _get_typed_field(fields, "environment", dict) or {}
        return cls(
            text,
            tuple(map(_parse_alternative, _get_typed_field(fields, "alternatives", list) or [])),
            Environment(_get_typed_field(environment, "scene", str), _get_number_field(environment, "snr_db")),
            tuple(map(parse_hint, _get_typed_field(fields, "hints", list) or [])),
            _get_typed_field(fields, "prompt", str),
            _get_typed_field(fields, "requested_slot", str),
            spoken,
        )

    @classmethod
    def from_metadata(cls, text: str, metadata: object) -> "Transcript":
        """Return the transcript of a Rasa message's `text` and `metadata`, which is unvalidated client input.

        Raises `ReheardError` if `metadata["asr"]` is invalid or the transcript exceeds a size limit.
        """
        asr = metadata.get("asr") if isinstance(metadata, dict) else None
        if not isinstance(asr, dict | bool | None):
            raise ReheardError("`asr` must be an object, or false for typed text")
        transcript = cls.from_json(text, asr) if isinstance(asr, dict) else cls(text, spoken=asr)
        transcript.check_limits()
        return transcript

    @property
    def hint_texts(self) -> list[str]:
        """The written form of each hint, as a recognizer takes them."""
        return [hint if isinstance(hint, str) else hint.text for hint in self.hints]

    def to_asr_metadata(self) -> dict[str, Any]:
        """Return the `asr` object of a message's metadata. Empty fields are omitted."""
        fields = {
            "alternatives": [alternative.to_json() for alternative in self.alternatives],
            "environment": self.environment.to_json() if self.environment != Environment() else None,
            "hints": [hint if isinstance(hint, str) else hint.to_json() for hint in self.hints],
        }
        return {name: value for name, value in fields.items() if value}

    def check_limits(self) -> None:
        """Raise `ReheardError` if a size limit is exceeded. An oversized message would block other conversations."""
        max_alternative_length = max((len(alternative.text) for alternative in self.alternatives), default=0)
        hints = [hint for hint in self.hints if isinstance(hint, Hint)]
        respellings = [text for hint in hints for text in hint.sounds_like]
        hint_fields = [*self.hint_texts, *respellings, *(text or "" for h in hints for text in (h.entity, h.value))]
        for unit, size, limit in (
            ("characters", len(self.text), MAX_CHARACTERS),
            ("alternatives", len(self.alternatives), MAX_ALTERNATIVES),
            ("characters in an alternative", max_alternative_length, MAX_CHARACTERS),
            ("hints", len(self.hints), MAX_HINTS),
            ("characters in a hint", max(map(len, hint_fields), default=0), MAX_HINT_CHARACTERS),
            ("`sounds_like` items in its hints", len(respellings), MAX_HINTS),
        ):
            if size > limit:
                raise ReheardError(f"the message has {size:,} {unit}; the limit is {limit:,}")


@dataclass(frozen=True)
class Edit:
    """A replacement of one span of the hypothesis.

    Attributes:
        start: The span's first character offset in the hypothesis.
        end: The span's exclusive end offset.
        heard: The original text of the span. Empty for an insertion.
        text: The replacement. Empty for a deletion.
        step: The name of the repair step that generated the edit.
        confidence: The edit's confidence, from 0 to 1.
    """

    start: int
    end: int
    heard: str
    text: str
    step: str
    confidence: float

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Edit":
        """Deserialize `fields`, a result of `to_json`."""
        return cls(
            fields["start"], fields["end"], fields["heard"], fields["text"], fields["step"], fields["confidence"]
        )

    def to_json(self) -> dict[str, Any]:
        """Return the JSON object of one item of `edits`."""
        return {
            "start": self.start,
            "end": self.end,
            "heard": self.heard,
            "text": self.text,
            "step": self.step,
            "confidence": self.confidence,
        }


@dataclass(frozen=True)
class Doubt:
    """An unedited span of the hypothesis whose `candidates`, best first, are plausible but uncertain."""

    start: int
    end: int
    heard: str
    candidates: tuple[str, ...]
    entities: tuple[str, ...] = ()  # the entity types of the candidates

    @property
    def entity(self) -> str | None:
        """The entity type of the best typed candidate, or None if all are untyped."""
        return self.entities[0] if self.entities else None

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Doubt":
        """Deserialize `fields`, a result of `to_json`. The key `entity` is optional."""
        entities = (fields["entity"],) if fields.get("entity") else ()
        return cls(fields["start"], fields["end"], fields["heard"], tuple(fields["candidates"]), entities)

    def to_json(self) -> dict[str, Any]:
        """Return the JSON object of one item of `doubts`, which has only the first of `entities`."""
        return {
            "start": self.start,
            "end": self.end,
            "heard": self.heard,
            "candidates": list(self.candidates),
            "entity": self.entity,
        }


@dataclass(frozen=True)
class Entity:
    """An occurrence of a term: its entity type, canonical value and character span."""

    entity: str
    value: str
    start: int
    end: int

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Entity":
        """Deserialize `fields`, a result of `to_json`. Other keys, such as those that Rasa adds, are ignored."""
        return cls(fields["entity"], fields["value"], fields["start"], fields["end"])

    def to_json(self) -> dict[str, Any]:
        """Return the JSON object of one item of `entities`."""
        return {"entity": self.entity, "value": self.value, "start": self.start, "end": self.end}


@dataclass(frozen=True)
class Repair:
    """The result of repairing one transcript.

    Attributes:
        heard: The hypothesis.
        text: The corrected text.
        edits: The edits in order, with offsets into `heard`.
        doubts: The ambiguous spans, with offsets into `heard`.
        entities: The terms that were found, with offsets into `text`.
        shadow: Whether the edits were reported but not applied, so that `text` equals `heard`.
    """

    heard: str
    text: str
    edits: tuple[Edit, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    entities: tuple[Entity, ...] = ()
    shadow: bool = False

    def __str__(self) -> str:
        annotations = [
            (edit.start, edit.end, f"[{edit.heard.strip()} → {edit.text.strip()}]", edit.heard or edit.text)
            for edit in self.edits
        ]
        annotations += [
            (doubt.start, doubt.end, f"[{doubt.heard} → {' or '.join(doubt.candidates)}?]", doubt.heard)
            for doubt in self.doubts
        ]
        # An insertion or deletion includes an adjacent space, which is printed outside the brackets.
        return replace_spans(
            self.heard,
            sorted((start, end, span.replace(span.strip(), label, 1)) for start, end, label, span in annotations),
        )

    def to_json(self) -> dict[str, Any]:
        """Return the `repair` object of a parse result."""
        fields = {
            "text": self.text,
            "edits": [edit.to_json() for edit in self.edits],
            "doubts": [doubt.to_json() for doubt in self.doubts],
        }
        return fields | {"shadow": True} if self.shadow else fields


def parse_hint(item: object) -> str | Hint:
    """Return the hint for one JSON `item` of `hints`. Raises `ReheardError` if it is invalid."""
    if not isinstance(item, str | dict):
        raise ReheardError("each item of `hints` must be a string or an object with a `text`")
    return item if isinstance(item, str) else Hint.from_json(item)


def replace_spans(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """Return `text` with `replacements` applied. They are sorted, non-overlapping `(start, end, new_text)` tuples."""
    segments, position = [], 0
    for start, end, replacement in replacements:
        segments += [text[position:start], replacement]
        position = end
    return "".join(segments) + text[position:]


def apply_edits(hypothesis: str, edits: Iterable[Edit]) -> str:
    """Return `hypothesis` with `edits` applied. They must be sorted and must not overlap."""
    return replace_spans(hypothesis, ((edit.start, edit.end, edit.text) for edit in edits))


def _get_typed_field(fields: Mapping[str, Any], name: str, expected_type: type) -> Any:
    value = fields.get(name)
    if value is not None and not isinstance(value, expected_type):
        raise ReheardError(f"`{name}` must be {_JSON_TYPE_NAMES[expected_type]}, not {str(value)[:40]!r}")
    return value


def _get_number_field(fields: Mapping[str, Any], name: str) -> float | None:
    value = fields.get(name)
    if value is None:
        return None
    # The comparison rejects NaN, infinities, and integers that would overflow a float.
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
        raise ReheardError(f"`{name}` must be a finite number, not {str(value)[:40]!r}")
    return float(value)


def _parse_alternative(item: object) -> Alternative:
    if isinstance(item, str):
        return Alternative(item)
    if not isinstance(item, dict) or not isinstance(item.get("text"), str):
        raise ReheardError("each item of `alternatives` must be a string or an object with a `text`")
    return Alternative(item["text"], _get_number_field(item, "score"))
