"""Converts edits of normalized words to edits of the written text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reheard.ontology.term_index import SPOKEN_SYMBOL
from reheard.repair.decision import Decision
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.text.normalization import Word, tokenize_with_offsets
from reheard.transcript import Doubt, Edit


@dataclass(frozen=True)
class WordEdit:
    """A replacement of the words `start` to `end` of the original hypothesis by the written `text`."""

    start: int
    end: int
    text: str
    step: str
    confidence: float


def create_word_edit(hypothesis: WorkingHypothesis, decision: Decision) -> WordEdit:
    """Return the written form of the applied `decision`, in the spelling of its term or N-best entry."""
    edit = decision.edit
    start, end, text = edit.start, edit.end, " ".join(edit.words)
    spelling = edit.spelling_source[0] if edit.entry and edit.spelling_source else ""
    if re.search("[^a-z' ]", spelling) and hypothesis.is_editable(*edit.term_span):
        # The whole term is replaced, so that it gets its own capitalization and hyphens.
        (start, end), text = edit.term_span, spelling
    elif edit.spelling_source and edit.words:
        source, index = edit.spelling_source
        words = tokenize_with_offsets(source)[index : index + len(edit.words)]
        spelling = source[words[0].start : words[-1].end]
        if tuple(word.text for word in tokenize_with_offsets(spelling)) == edit.words:
            text = spelling
    return WordEdit(*_map_to_source_span(hypothesis, start, end), text, edit.step, decision.probabilities.correct)


def restore_symbols(hypothesis: WorkingHypothesis) -> Iterator[WordEdit]:
    """Yield the spelling of each term whose symbols the original `hypothesis` has as words, as in "AT and T"."""
    text, words, position = hypothesis.utterance.transcript.text, hypothesis.utterance.words, 0
    indexes = filter(None, (hypothesis.bias.hints, hypothesis.lm.terms))
    matches = [match for terms in indexes for match in terms.symbol_matcher.find_longest(hypothesis.words)]
    for start, end, entries in sorted(matches, key=lambda match: match[0]):
        has_symbol = SPOKEN_SYMBOL.search(text, words[start].start, words[end - 1].end)
        if position <= start and not has_symbol and hypothesis.is_editable(start, end):
            position = end
            yield WordEdit(start, end, entries[0].term.text, "match", 1.0)


def create_doubt(hypothesis: WorkingHypothesis, decision: Decision) -> Doubt:
    """Return the doubt for `decision`, with its most probable candidate first."""
    text, words = hypothesis.utterance.transcript.text, hypothesis.utterance.words
    word_start, word_end = _map_to_source_span(hypothesis, *decision.edit.term_span)
    start, end = words[word_start].start, words[word_end - 1].end
    terms = [entry.term for entry in decision.doubted_terms]
    entity_types = tuple(dict.fromkeys(term.entity for term in terms if term.entity))
    return Doubt(start, end, text[start:end], tuple(dict.fromkeys(term.text for term in terms)), entity_types)


def render_edits(text: str, words: Sequence[Word], word_edits: Sequence[WordEdit]) -> Iterator[Edit]:
    """Yield the character edits of `text`, whose tokens are `words`, with matching case and spacing."""
    for edit in _merge_adjacent_edits(word_edits):
        if edit.start == edit.end:
            is_at_end = edit.start == len(words)
            start = end = words[-1].end if is_at_end else words[edit.start].start
            replacement = _match_case(edit.text, text, start)
            replacement = f" {replacement}" if is_at_end else f"{replacement} "
        elif edit.text:
            start, end = words[edit.start].start, words[edit.end - 1].end
            replacement = _match_case(edit.text, text, start)
        else:
            (start, end), replacement = _find_deletion_span(text, words, edit), ""
        replacement = _remove_duplicate_punctuation(replacement, text[:start], text[end:])
        if replacement != text[start:end]:  # merged edits can cancel each other
            yield Edit(start, end, text[start:end], replacement, edit.step, round(edit.confidence, 4))


def _map_to_source_span(hypothesis: WorkingHypothesis, start: int, end: int) -> tuple[int, int]:
    """Map a span of `hypothesis` that contains no inserted word to word indexes of the original hypothesis."""
    indexes = [token.source_index or 0 for token in hypothesis.tokens]
    if start < end:
        return indexes[start], indexes[end - 1] + 1
    position = indexes[start] if start < len(indexes) else indexes[-1] + 1
    return position, position


def _find_deletion_span(text: str, words: Sequence[Word], edit: WordEdit) -> tuple[int, int]:
    """Return the character span of the deleted words, extended over the separator on one side."""
    start, end = words[edit.start].start, words[edit.end - 1].end
    if edit.start and text[start - 1] == " " and text[start - 2 : start - 1] not in ",.?!":
        return start - 1, end
    if edit.end < len(words) and re.fullmatch("[,.?!]* ", text[end : words[edit.end].start]):
        return start, words[edit.end].start
    return start - (text[start - 1 : start] == " "), end


def _merge_adjacent_edits(edits: Sequence[WordEdit]) -> list[WordEdit]:
    """Merge each deletion or insertion with an adjacent edit, because the two share a separator."""
    merged: list[WordEdit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        last = merged[-1] if merged else None
        if last and last.end == edit.start and not all(e.text and e.start < e.end for e in (last, edit)):
            text, confidence = f"{last.text} {edit.text}".strip(), min(last.confidence, edit.confidence)
            merged[-1] = WordEdit(last.start, edit.end, text, last.step, confidence)
        else:
            merged.append(edit)
    return merged


def _remove_duplicate_punctuation(replacement: str, prefix: str, suffix: str) -> str:
    """Strip the outer punctuation of a term such as "Yahoo!" if the adjacent text already has it."""
    if match := re.fullmatch(r"([^\w\s]*)(\w.*?)([^\w\s]*)", replacement):
        opening, name, closing = match.groups()
        return ("" if prefix.endswith(opening) else opening) + name + ("" if suffix.startswith(closing) else closing)
    return replacement


def _match_case(replacement: str, text: str, start: int) -> str:
    if text.isupper() and len(text.split()) > 1:
        return replacement.upper()
    if not text.islower():
        replacement = re.sub(r"\bi\b", "I", replacement)
    starts_sentence = text[:start].rstrip()[-1:] in ".?!" and text[start : start + 1].isupper()
    return replacement[:1].upper() + replacement[1:] if starts_sentence else replacement
