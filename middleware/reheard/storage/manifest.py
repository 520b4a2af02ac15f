"""The manifest of a model archive, and the versions that this release writes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reheard.errors import ReheardError

# The keys and layout of the component states.
FORMAT_VERSION = 2
# The behaviour of the text front end: text normalization, the phoneme inventory, the lexicon, G2P and the confusion
# table. Stored tokens, hashes, pronunciations and confidence weights are valid only for the version that produced them.
FRONT_END_VERSION = 1


@dataclass(frozen=True)
class Manifest:
    """The versions that a model was saved with, and the names of its components."""

    format_version: int
    front_end_version: int
    component_names: tuple[str, ...]

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Manifest":
        """Deserialize `fields`. A format-1 manifest has no `front_end` key, which means version 1.

        Raises:
            ReheardError: A version is newer than this release's.
            ValueError: A version is not a positive integer.
        """
        return cls(
            _validate_version("format", fields["format"], FORMAT_VERSION),
            _validate_version("text front end", fields.get("front_end", 1), FRONT_END_VERSION),
            tuple(fields["parts"]),
        )

    def to_json(self) -> dict[str, Any]:
        """Return the JSON object of `manifest.json`."""
        return {"format": self.format_version, "front_end": self.front_end_version, "parts": list(self.component_names)}


def _validate_version(description: str, version: object, max_version: int) -> int:
    if isinstance(version, bool) or not isinstance(version, int) or version < 1:
        raise ValueError(f"invalid {description} version {version!r}")
    if version > max_version:
        raise ReheardError(
            f"the model has {description} version {version}, and this release supports up to version {max_version}. "
            "Upgrade reheard"
        )
    return version
