"""User-configurable options of the repairer."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reheard.errors import ReheardError


@dataclass(frozen=True)
class RepairOptions:
    """Options of `Repairer.train`. An invalid value raises ReheardError.

    Attributes:
        caution: The weight of an edit's expected cost against its expected benefit, from 0 (most edits) to 1 (none).
        preset: "default", or "paper" for LSTMs of the published size.
        languagetool: "local", the URL of a LanguageTool server, or None.
        random_seed: The seed for training.
        affirm_intent: The intent that the confirmation check gives a yes. None selects `affirm`, if the bot has it.
        deny_intent: The intent that it gives a no. None selects `deny`, if the bot has it.
    """

    caution: float = 0.5
    preset: str = "default"
    languagetool: str | None = None
    random_seed: int = 0
    affirm_intent: str | None = None
    deny_intent: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.caution, bool) or not isinstance(self.caution, int | float) or not 0 <= self.caution <= 1:
            raise ReheardError(f"`caution` must be a number from 0 to 1, not {self.caution!r}")
        if self.preset not in ("default", "paper"):
            raise ReheardError(f"`preset` must be `default` or `paper`, not {self.preset!r}")
        if self.languagetool not in (None, "local") and not str(self.languagetool).startswith(("http://", "https://")):
            raise ReheardError(f"`languagetool` must be `local` or a server's URL, not {self.languagetool!r}")
        if not isinstance(self.random_seed, int) or self.random_seed < 0:
            raise ReheardError(f"`random_seed` must be a non-negative integer, not {self.random_seed!r}")
        for option, name in (("affirm_intent", self.affirm_intent), ("deny_intent", self.deny_intent)):
            if name is not None and not (isinstance(name, str) and name.strip()):
                raise ReheardError(f"`{option}` must be an intent's name (in YAML, quote `yes` and `no`), not {name!r}")
        if (self.affirm_intent or "affirm") == (self.deny_intent or "deny"):
            raise ReheardError("`affirm_intent` and `deny_intent` must be different intents")

    def to_dict(self) -> dict[str, Any]:
        """Return the options by the names that stored models, config.yml and `Repairer.train` use."""
        return {
            "caution": self.caution,
            "preset": self.preset,
            "languagetool": self.languagetool,
            "random_seed": self.random_seed,
            "affirm_intent": self.affirm_intent,
            "deny_intent": self.deny_intent,
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "RepairOptions":
        """Return the options that `to_dict` serialized as `fields`."""
        return cls(
            caution=fields["caution"],
            preset=fields["preset"],
            languagetool=fields["languagetool"],
            random_seed=fields["random_seed"],
            affirm_intent=fields["affirm_intent"],
            deny_intent=fields["deny_intent"],
        )


def read_shadow_mode() -> bool:
    """Return whether the environment variable REHEARD_MODE is `shadow`. Raise ReheardError for an unknown mode."""
    mode = os.environ.get("REHEARD_MODE", "").strip().lower()
    if mode not in ("", "shadow"):
        raise ReheardError(f"REHEARD_MODE must be `shadow` or unset, not {mode!r}")
    return mode == "shadow"
