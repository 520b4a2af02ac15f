"""Mapping of character spans between the hypothesis and the corrected text."""

import numpy as np

from reheard.transcript import Edit, Repair


def map_span_to_hypothesis(repair: Repair, start: int, end: int) -> tuple[int, int]:
    """Return the span of `repair.heard` that corresponds to `repair.text[start:end]`. Disjoint spans stay disjoint."""
    start = _map_offset_to_hypothesis(repair, start, is_end=False)
    span_text = repair.heard[start : _map_offset_to_hypothesis(repair, end, is_end=True)]
    start += len(span_text) - len(span_text.lstrip())
    return start, start + len(span_text.strip())


def map_span_to_corrected(repair: Repair, start: int, end: int) -> tuple[int, int]:
    """Return the span of `repair.text` that corresponds to `repair.heard[start:end]`, which no edit may overlap."""
    shift = sum(len(edit.text) - len(edit.heard) for edit in repair.edits if edit.end <= start)
    return start + shift, end + shift


def _map_offset_to_hypothesis(repair: Repair, offset: int, is_end: bool) -> int:
    shift = 0
    for edit in repair.edits:
        offset_in_edit = offset - shift - edit.start
        if offset_in_edit < is_end:
            break
        if offset_in_edit < len(edit.text) + is_end:
            return edit.start + _interpolate_offset(edit, offset_in_edit)
        shift += len(edit.text) - len(edit.heard)
    return offset - shift


def _interpolate_offset(edit: Edit, offset: int) -> int:
    """Map an `offset` in `edit.text` to one in `edit.heard`.

    One edit can contain several entities. The original text is divided among them at word boundaries, or by characters
    if it has fewer words than the replacement.
    """
    new_spaces, original_spaces = (
        [index for index, character in enumerate(text) if character == " "] for text in (edit.text, edit.heard)
    )
    anchors = [(0, 0), (len(edit.text), len(edit.heard))]
    if len(original_spaces) >= len(new_spaces):
        for word_count, new_space in enumerate(new_spaces, 1):
            original_space = original_spaces[word_count * (len(original_spaces) + 1) // (len(new_spaces) + 1) - 1]
            anchors += [(new_space, original_space), (new_space + 1, original_space + 1)]
    new_offsets, original_offsets = np.array(sorted(anchors)).T
    return round(float(np.interp(offset, new_offsets, original_offsets)))
