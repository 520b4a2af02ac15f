"""User-configurable options of the intent classifier."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reheard.errors import ReheardError

PRESET_NAMES = ("default", "paper")
REPRESENTATIONS = ("plain", "boundaries", "two_channels")


@dataclass(frozen=True)
class IntentOptions:
    """Options of `IntentClassifier.train`. An invalid value raises ReheardError.

    Attributes:
        preset: One of `PRESET_NAMES`.
        epochs: The number of training epochs of each network.
        sampling_rate: The probability that a simulated hypothesis replaces an example, or None for the preset's.
        representation: How phoneme sequences mark word boundaries: one of `REPRESENTATIONS`.
        vectors: For the paper preset, a word2vec file, or a spaCy model's name or directory.
        encoder: For the default preset, a directory that contains the encoder's files, for offline training.
        random_seed: The seed for training.
    """

    preset: str = "default"
    epochs: int = 25
    sampling_rate: float | None = None
    representation: str = "plain"
    vectors: str | None = None
    encoder: str | None = None
    random_seed: int = 0

    def __post_init__(self) -> None:
        rate = self.sampling_rate
        for name, is_valid, expected in (
            ("preset", self.preset in PRESET_NAMES, " or ".join(PRESET_NAMES)),
            ("epochs", type(self.epochs) is int and self.epochs >= 0, "a non-negative integer"),
            ("sampling_rate", rate is None or (type(rate) in (int, float) and 0 <= rate <= 1), "from 0 to 1"),
            ("representation", self.representation in REPRESENTATIONS, " or ".join(REPRESENTATIONS)),
            ("vectors", isinstance(self.vectors, str | None), "a path or a model name, as a string"),
            ("encoder", isinstance(self.encoder, str | None), "a path, as a string"),
            ("random_seed", type(self.random_seed) is int and self.random_seed >= 0, "a non-negative integer"),
        ):
            if not is_valid:
                raise ReheardError(f"`{name}` must be {expected}, not {self.to_dict()[name]!r}")
        if self.vectors and self.preset != "paper":
            raise ReheardError("`vectors` requires `preset: paper`; the default preset encodes words with MiniLM")

    def to_dict(self) -> dict[str, Any]:
        """Return the options by the names that stored models, config.yml and `IntentClassifier.train` use."""
        return {
            "preset": self.preset,
            "epochs": self.epochs,
            "sampling_rate": self.sampling_rate,
            "representation": self.representation,
            "vectors": self.vectors,
            "encoder": self.encoder,
            "random_seed": self.random_seed,
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "IntentOptions":
        """Return the options that `fields` names, with defaults for the rest. An unknown name raises ReheardError."""
        defaults = cls().to_dict()
        if unknown_names := sorted(fields.keys() - defaults.keys()):
            raise ReheardError(
                f"the intent classifier has no option `{unknown_names[0]}`. Valid options: {', '.join(defaults)}"
            )
        values = {**defaults, **fields}
        return cls(
            preset=values["preset"],
            epochs=values["epochs"],
            sampling_rate=values["sampling_rate"],
            representation=values["representation"],
            vectors=values["vectors"],
            encoder=values["encoder"],
            random_seed=values["random_seed"],
        )
