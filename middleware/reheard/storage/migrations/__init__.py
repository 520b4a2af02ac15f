"""Migrations of component states from earlier versions of the format and of the text front end.

A migration refers to stored keys only as string literals, so that it is independent of the current code.
"""

from collections.abc import Callable

from reheard.errors import ReheardError
from reheard.storage.migrations import classifier_v1, repairer_v1
from reheard.storage.state import ComponentState

# (source version, component name): the migration to the next version.
_MigrationTable = dict[tuple[int, str], Callable[[ComponentState], ComponentState]]

_FORMAT_MIGRATIONS: _MigrationTable = {
    (1, "repairer"): repairer_v1.migrate_state,
    (1, "classifier"): classifier_v1.migrate_state,
}
# These run after the format migrations, so they receive a state in the current format.
_FRONT_END_MIGRATIONS: _MigrationTable = {}


def migrate_component(name: str, state: ComponentState, source_version: int, target_version: int) -> ComponentState:
    """Return the `state` of the component `name`, converted from format `source_version` to `target_version`.

    A version with no migration for the component did not change its layout, and is skipped.
    """
    for version in range(source_version, target_version):
        if migration := _FORMAT_MIGRATIONS.get((version, name)):
            state = migration(state)
    return state


def migrate_front_end(name: str, state: ComponentState, source_version: int, target_version: int) -> ComponentState:
    """Return the `state` of the component `name`, converted from text front end `source_version` to `target_version`.

    Raises:
        ReheardError: A version has no migration for the component. Its state would load, but give wrong results.
    """
    for version in range(source_version, target_version):
        if not (migration := _FRONT_END_MIGRATIONS.get((version, name))):
            raise ReheardError(
                f"the {name} was trained with text front end version {source_version}, which this release "
                f"(version {target_version}) cannot reproduce. Retrain the model, or install the release that saved it"
            )
        state = migration(state)
    return state
