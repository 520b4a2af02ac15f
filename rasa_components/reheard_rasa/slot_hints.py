"""Reads the hints that a bot's actions store in tracker slots."""

import logging
from collections.abc import Iterator, Sequence

from rasa.shared.core.trackers import DialogueStateTracker

from reheard.errors import ReheardError
from reheard.transcript import Hint, Transcript, parse_hint

logger = logging.getLogger(__name__)


def read_slot_hints(tracker: DialogueStateTracker | None, slot_names: Sequence[str]) -> Iterator[str | Hint]:
    """Yield the hints in the slots `slot_names` of `tracker`. Each slot holds a list of hints, one hint, or None.

    A slot that is not in the domain, and an invalid item, are skipped with a warning.
    """
    if not tracker:
        return
    for name in slot_names:
        if name not in tracker.slots:
            logger.warning("`hint_slots` lists `%s`, which is not a slot of the domain", name)
            continue
        value, errors = tracker.get_slot(name), []
        for item in value if isinstance(value, list) else [] if value is None else [value]:
            try:
                hint = parse_hint(item)
                Transcript("", hints=(hint,)).check_limits()
            except ReheardError as error:
                errors.append(error)
            else:
                yield hint
        if errors:
            logger.warning("Ignoring %d invalid hints in the slot `%s`: %s", len(errors), name, errors[0])
