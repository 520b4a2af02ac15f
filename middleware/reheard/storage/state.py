"""The serialized form of one trained component."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class ComponentState:
    """JSON-serializable `settings`, and `arrays` whose keys have the form `group.name`."""

    settings: dict[str, Any]
    arrays: Arrays = field(default_factory=dict)

    def get_group(self, group: str) -> Arrays:
        """Return the arrays whose keys start with `group` and a dot, without that prefix."""
        prefix = f"{group}."
        return {key.removeprefix(prefix): array for key, array in self.arrays.items() if key.startswith(prefix)}


def prefix_arrays(group: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    """Return `arrays` with keys of the form `group.name`. This is the inverse of `ComponentState.get_group`."""
    return {f"{group}.{name}": array for name, array in arrays.items()}
