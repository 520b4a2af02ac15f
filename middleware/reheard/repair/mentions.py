"""Finds the spans of a hypothesis that refer to hints or terms. A hint takes precedence over a term."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from reheard.lm.class_ngram import START_STATE
from reheard.lm.given_names import is_given_name
from reheard.lm.word_frequency import get_zipf_frequency
from reheard.ontology import Term
from reheard.ontology.term_index import SPOKEN_SYMBOL, TermEntry, TermIndex
from reheard.repair.hint_lookup import HintLookup
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.repair.name_context import MAX_RARE_ZIPF, MAX_SURNAME_ZIPF, NameContext
from reheard.repair.name_kinds import NameKind, classify_name, get_compatible_kinds

_MIN_CLASS_PROBABILITY = 0.1  # for an untyped hint to take that class
_MAX_PART_WORD_COUNT, _MAX_CANDIDATE_COUNT = 4, 5


class Mention(NamedTuple):
    """A character span and the `terms` that it can refer to, best first, one for each type and value.

    `terms` is empty for a name that is not listed, although one of its words is.
    """

    start: int
    end: int
    terms: tuple[Term, ...]
    is_hint: bool = False
    is_certain: bool = True  # that the span refers to `terms[0]`
    is_partial: bool = False  # the span has only some of the words of a hint


def find_mentions(hypothesis: WorkingHypothesis, class_kinds: Mapping[str, NameKind]) -> list[Mention]:
    """Return the disjoint mentions in `hypothesis`, in order. `class_kinds` has the kind of each entity type."""
    mentions = list(_find_term_mentions(hypothesis, class_kinds))
    if not hypothesis.bias.hints:
        return mentions
    finder = _HintFinder(hypothesis, hypothesis.bias.hints, class_kinds)
    # The longest mention wins. The sort is stable, so a whole hint wins a tie, and then a part of a hint.
    mentions = [*finder.find_whole_mentions(), *finder.find_partial_mentions(), *mentions]
    covered_offsets: set[int] = set()
    selected = []
    for mention in sorted(mentions, key=lambda mention: mention.start - mention.end):
        if covered_offsets.isdisjoint(offsets := range(mention.start, mention.end)):
            covered_offsets.update(offsets)
            selected.append(mention)
    return sorted(selected, key=lambda mention: mention.start)


def _find_term_mentions(hypothesis: WorkingHypothesis, class_kinds: Mapping[str, NameKind]) -> Iterator[Mention]:
    for segment, start in zip(hypothesis.segments, hypothesis.segment_starts, strict=False):
        if (entry := segment.entry) and not entry.is_hint and entry.term.entity:
            same_words = hypothesis.lm.terms.matcher.get_values(entry.words)
            entries = [entry, *(other for other in same_words if other.term.entity == entry.term.entity)]
            offsets, entries = _match_spelling(hypothesis, start, start + len(segment.words), entries)
            is_single_name = len(segment.words) == 1 and class_kinds.get(entry.term.entity) is NameKind.PERSON
            may_be_word = is_single_name and not hypothesis.matches_training_sentence
            if may_be_word and NameContext(hypothesis).is_common_word_use(start, start + 1):
                continue
            is_certain = not (is_single_name and _is_part_of_full_name(hypothesis, start))
            yield Mention(*offsets, (entries[0].term,), is_certain=is_certain)


def _is_part_of_full_name(hypothesis: WorkingHypothesis, index: int) -> bool:
    """Return whether the name at `index` continues in words that are no term: "Karen Wolfe" may not be "Karen"."""
    names, segment_index = NameContext(hypothesis), hypothesis.get_segment_range(index, index + 1).start
    if hypothesis.segments[segment_index + 1].entry:
        return False
    return names.has_other_name_word(index, index + 1) or names.may_be_surname(index + 1)


def _match_spelling(
    hypothesis: WorkingHypothesis, start: int, end: int, entries: Sequence[TermEntry]
) -> tuple[tuple[int, int], list[TermEntry]]:
    """Return the character span of the words `start` to `end`, and the `entries` that are spelled as it, or else all.

    Terms with the same normalized words, such as "C" and "C++", are distinguished by their spelling.
    """
    text, words = hypothesis.utterance.transcript.text, hypothesis.utterance.words
    offset, end_offset = words[start].start, words[end - 1].end
    exact = [e for e in entries if text[offset : offset + len(e.term.text)].casefold() == e.term.text.casefold()]
    length = max((len(entry.term.text) for entry in exact), default=0)
    longest = [entry for entry in exact if len(entry.term.text) == length]
    return (offset, max(end_offset, offset + length)), longest or list(entries)


class _HintFinder:
    """The mentions of hints in one hypothesis. Its spans are word indexes."""

    def __init__(self, hypothesis: WorkingHypothesis, hints: TermIndex, class_kinds: Mapping[str, NameKind]) -> None:
        self._hypothesis, self._hints, self._class_kinds = hypothesis, hints, class_kinds
        self._words, self._names = hypothesis.words, NameContext(hypothesis)
        self._is_typed_text = hypothesis.utterance.transcript.spoken is False
        self._lookup = HintLookup(hints, self._is_typed_text)
        self._segment_entries = {
            (start, start + len(segment.words)): segment.entry
            for segment, start in zip(hypothesis.segments, hypothesis.segment_starts, strict=False)
            if segment.entry
        }

    def find_whole_mentions(self) -> Iterator[Mention]:
        """Yield a mention for each occurrence of a hint, and for each term that is a homophone of one."""
        exact = {(start, end): entries[0] for start, end, entries in self._hints.matcher.find_longest(self._words)}
        for (start, end), entry in (self._segment_entries | exact).items():
            entries = self._lookup.find_whole_names(entry.words)
            if not entries or self._names.is_common_word_use(start, end):
                continue
            offsets, spelled = _match_spelling(self._hypothesis, start, end, entries)
            has_symbol = SPOKEN_SYMBOL.search(self._hypothesis.utterance.transcript.text, *offsets)
            entries = spelled if self._is_typed_text or has_symbol else [*spelled, *entries]
            terms = self._assign_types(entries, start, end)
            # Untyped homophones fill no slot, but the spelling in the text is still arbitrary.
            if len(terms) > 1 or (terms and terms[0].entity):
                is_certain = len(terms) == 1 and not self._may_be_other_person(start, end, entries[0], terms[0])
                yield Mention(*offsets, terms, is_hint=True, is_certain=is_certain)

    def find_partial_mentions(self) -> Iterator[Mention]:
        """Yield a mention for each name, such as "Sarah", that is a part of longer hints."""
        end = 0
        for start in range(len(self._words)):
            if start < end or not self._is_name(start) or not (entries := self._find_longer_names(start)):
                continue
            for end in range(start + 1, start + _MAX_PART_WORD_COUNT + 1):
                next_entries = set(self._find_longer_names(end)) if self._names.is_adjacent(end) else set()
                if next_entries.isdisjoint(entries):
                    break
                entries = [entry for entry in entries if entry in next_entries]
            if mention := self._create_partial_mention(start, end, entries):
                yield mention

    def _create_partial_mention(self, start: int, end: int, entries: Sequence[TermEntry]) -> Mention | None:
        term_class = self._get_term_class(start, end)
        # A term of another type keeps its meaning: "bank" in "my bank balance" is not "Bank of Ireland".
        is_other_term = term_class and self._class_kinds.get(term_class) is not NameKind.PERSON
        allowed_class = term_class if is_other_term else None
        terms = tuple(
            t for t in self._assign_types(entries, start, end) if t.entity and allowed_class in (None, t.entity)
        )
        if not terms:
            return None
        words, is_partial = self._hypothesis.utterance.words, end - start < len(entries[0].words)
        mention = Mention(words[start].start, words[end - 1].end, terms, is_hint=True, is_partial=is_partial)
        if self._names.has_other_name_word(start, end):
            return mention._replace(terms=())
        # "Tylenol" is not short for "Tylenol PM", so only a person is identified by a part of the name.
        is_person = classify_name(entries[0]) is NameKind.PERSON or (
            self._class_kinds.get(terms[0].entity or "") is NameKind.PERSON
            and get_zipf_frequency(self._words[start]) < MAX_RARE_ZIPF
        )
        is_identified = not is_partial or (is_person and not self._names.may_be_surname(end))
        # A title and a surname also fit a relative of the hint.
        has_other_title = is_partial and self._names.has_title(start) and entries[0].words[0] != self._words[start - 1]
        is_other_person = has_other_title or self._may_be_other_person(start, end, entries[0], terms[0])
        return mention._replace(is_certain=len(terms) == 1 and is_identified and not is_other_person)

    def _may_be_other_person(self, start: int, end: int, hint: TermEntry, term: Term) -> bool:
        """Return whether the words after the span suggest a person other than `hint`, whose referent is `term`."""
        if NameKind.PERSON not in (classify_name(hint), self._class_kinds.get(term.entity or "")):
            return False
        if self._names.has_relation_noun(end):
            return True
        next_entry = next((entry for (index, _), entry in self._segment_entries.items() if index == end), None)
        is_next_other_type = next_entry and next_entry.term.entity not in (None, term.entity)
        return not is_next_other_type and self._names.may_continue(start, end)

    def _get_term_class(self, start: int, end: int) -> str | None:
        entry = self._segment_entries.get((start, end))
        return entry.term.entity if entry and not entry.is_hint else None

    def _find_longer_names(self, index: int) -> list[TermEntry]:
        return self._lookup.find_longer_names(self._words[index].removesuffix("'s"))

    def _assign_types(self, entries: Sequence[TermEntry], start: int, end: int) -> tuple[Term, ...]:
        """Return the distinct referents of `entries` at the span, with the inferred types of the untyped ones."""
        requested_classes, term_class = self._hypothesis.bias.requested_classes, self._get_term_class(start, end)
        # An untyped duplicate of a typed hint adds no referent.
        typed_texts = {entry.words for entry in entries if entry.term.entity}
        entries = [entry for entry in entries if entry.term.entity or entry.words not in typed_texts]
        if term_class in requested_classes:  # the words answer the question, so a hint of another type is not meant
            entries = [entry for entry in entries if entry.term.entity in (None, term_class)]
        entries = [entry for entry in entries if entry.term.entity in requested_classes] or entries
        terms: dict[tuple[str | None, str], Term] = {}
        for entry in itertools.islice(entries, _MAX_CANDIDATE_COUNT**2):
            term = replace(entry.term, entity=entry.term.entity or self._infer_class(entry, start, term_class))
            if term.value == term.text and (listed := self._find_listed_term(entry, term.entity)):
                term = listed  # a hint that repeats a synonym keeps its canonical value
            terms.setdefault((term.entity, term.value.casefold() if term.value == term.text else term.value), term)
        return tuple(terms.values())[:_MAX_CANDIDATE_COUNT]

    def _find_listed_term(self, hint: TermEntry, entity: str | None) -> Term | None:
        entries = () if hint.term.entity else self._hypothesis.lm.terms.matcher.get_values(hint.words)
        return next((entry.term for entry in entries if entry.term.entity == entity), None)

    def _infer_class(self, hint: TermEntry, start: int, term_class: str | None) -> str | None:
        """Return the most probable class at `start` that the untyped `hint` can belong to, or None."""
        hypothesis, kinds = self._hypothesis, get_compatible_kinds(hint)
        if term_class and (self._class_kinds.get(term_class) in kinds or self._find_listed_term(hint, term_class)):
            return term_class
        index = hypothesis.get_segment_range(start, start + 1).start
        state = hypothesis.segments[index - 1].state if index else START_STATE
        # Any short answer consists of common words, so a request is no evidence of their class.
        requested_classes = () if NameKind.COMMON in kinds else hypothesis.bias.requested_classes
        scores = hypothesis.lm.score_classes(state, requested_classes)
        classes = [name for name in scores if self._class_kinds.get(name) in kinds]
        if kinds == {NameKind.PERSON} and len(classes) == 1 and max(scores.values()) <= _MIN_CLASS_PROBABILITY:
            return classes[0]  # the position suggests no type, and the bot has one type of people
        best_class = max(classes, key=scores.__getitem__, default=None)
        return best_class if best_class and scores[best_class] > _MIN_CLASS_PROBABILITY else None

    def _is_name(self, index: int) -> bool:
        word = self._words[index].removesuffix("'s")
        if is_given_name(word):
            return not self._names.is_common_word_use(index, index + 1)
        follows_title = self._names.has_title(index)
        is_whole_reply = len(self._words) == 1 and any(word in entry.words for entry in self._find_longer_names(index))
        is_term = (index, index + 1) in self._segment_entries
        max_zipf = MAX_SURNAME_ZIPF if follows_title or is_whole_reply or is_term else MAX_RARE_ZIPF
        return self._names.is_capitalized(index) or get_zipf_frequency(word) < max_zipf
