"""Applies corrections and choices to the entities and doubts of one message."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from functools import partial

from reheard.entity_merging import EntityDict, has_span
from reheard.lm.word_frequency import load_word_frequencies
from reheard.ontology import Ontology, Term
from reheard.ontology.term_index import TermIndex
from reheard.slots.choices import Choice, LinkIndex, select_by_link, select_by_position
from reheard.slots.corrections import find_rejections
from reheard.slots.example_patterns import ExamplePatterns
from reheard.slots.questions import Question, parse_question
from reheard.slots.tokens import ValueSpan, merge_overlapping_spans
from reheard.slots.unlisted import find_unknown_names
from reheard.spans import map_span_to_corrected
from reheard.text.normalization import normalize_to_words, tokenize_with_offsets
from reheard.text.phrase_matcher import PhraseMatcher
from reheard.transcript import Doubt, Entity, Hint, Repair, Transcript

_MAX_PROMPT_CHARACTER_COUNT = 1000  # a longer prompt has no options


@dataclass(frozen=True)
class Resolution:
    """What a message asserts. All offsets index `repair.text`.

    Attributes:
        repair: The repair without the rejected entities and doubts, and with the `choice`.
        entities: The input entities that the caller asserts, without the `choice`.
        rejected_entities: The entities that the caller negates or retracts.
        unlisted_names: The asserted names that are no term, with the type that their context implies.
        choice: The option that the message selects.
        is_slot_answer: Whether `choice` answers a question about the requested slot or about a doubt.
    """

    repair: Repair
    entities: tuple[EntityDict, ...]
    rejected_entities: tuple[EntityDict, ...] = ()
    unlisted_names: tuple[Entity, ...] = ()
    choice: Entity | None = None
    is_slot_answer: bool = False


class SlotResolver:
    """Resolves messages against one bot's `ontology`, `terms`, normalized `vocabulary` and example `patterns`.

    `can_have_type` returns whether an untyped name, its first argument, can be a value of an entity type.
    """

    def __init__(
        self,
        ontology: Ontology,
        terms: TermIndex,
        vocabulary: Container[str],
        patterns: ExamplePatterns,
        can_have_type: Callable[[str, str], bool],
    ) -> None:
        self._slot_entities, self._links = ontology.slot_entities, LinkIndex(ontology.triples)
        self._terms, self._vocabulary, self._patterns = terms, vocabulary, patterns
        self._can_have_type = can_have_type

    def warm_up(self) -> None:
        """Load the word frequencies, which would otherwise delay the first message."""
        load_word_frequencies()

    def resolve_message(
        self,
        transcript: Transcript,
        repair: Repair,
        entities: Sequence[EntityDict],
        intent_name: str | None,
        is_yes: Callable[[], bool],
    ) -> Resolution:
        """Return the resolution of a message.

        Args:
            transcript: The message with its dialogue context.
            repair: Its repair, which is not in shadow mode.
            entities: The merged entities of all extractors.
            intent_name: The classifier's intent.
            is_yes: Whether the message is an unqualified yes. It is called only after a question about one value.
        """
        text, doubt_spans = repair.text, [_locate_doubt(repair, doubt) for doubt in repair.doubts]
        all_entities = [*filter(has_span, entities), *(entity.to_json() for entity in repair.entities)]
        known = merge_overlapping_spans([*map(_locate_entity, all_entities), *doubt_spans])
        requested_type = self._get_requested_type(transcript)
        names = list(find_unknown_names(text, known, self._vocabulary, self._patterns, requested_type))
        # The type of an unknown name is only a guess, so it can replace a value of any type.
        spans = merge_overlapping_spans([*known, *(ValueSpan(name.start, name.end) for name in names)])
        rejections = find_rejections(text, spans, partial(self._patterns.is_exempt, intent=intent_name))
        rejected = [span for span, rejection in zip(spans, rejections, strict=True) if rejection]
        rejected_offsets = {offset for span in rejected for offset in range(span.start, span.end)}
        resolution = Resolution(
            replace(
                repair,
                entities=tuple(entity for entity in repair.entities if entity.start not in rejected_offsets),
                doubts=tuple(
                    doubt
                    for doubt, span in zip(repair.doubts, doubt_spans, strict=True)
                    if span.start not in rejected_offsets
                ),
            ),
            tuple(entity for entity in entities if entity.get("start") not in rejected_offsets),
            tuple(entity for entity in entities if entity.get("start") in rejected_offsets),
            tuple(
                Entity(entity_type, text[name.start : name.end], name.start, name.end)
                for name in names
                if name.start not in rejected_offsets
                for entity_type in name.entity_types
            ),
        )
        if not (transcript.prompt or transcript.previous_doubts):
            return resolution
        prompt_terms = self._find_prompt_terms(transcript)
        for doubt, span in zip(repair.doubts, doubt_spans, strict=True):
            # The caller rejects the candidate that the bot has just named.
            named = {(t.entity, t.value) for t in prompt_terms.values() if t.text in doubt.candidates and t.entity}
            if span.start in rejected_offsets and len(named) == 1:
                entity = Entity(*named.pop(), span.start, span.end)
                resolution = replace(resolution, rejected_entities=(*resolution.rejected_entities, entity.to_json()))
        return self._add_choice(resolution, transcript, prompt_terms, known, rejected, is_yes)

    def _get_requested_type(self, transcript: Transcript) -> str | None:
        """Return the entity type of the requested slot, if the bot has terms or hints of that type."""
        slot = transcript.requested_slot
        entity_type = self._slot_entities.get(slot, slot) if slot else None
        hint_types = (hint.entity for hint in transcript.hints if isinstance(hint, Hint))
        return (
            entity_type
            if entity_type and (entity_type in self._terms.class_sizes or entity_type in hint_types)
            else None
        )

    def _find_prompt_terms(self, transcript: Transcript) -> dict[ValueSpan, Term]:
        """Return the hints, terms and earlier candidates in the prompt. A span's value is None if it is ambiguous."""
        prompt = transcript.prompt or ""
        if len(prompt) > _MAX_PROMPT_CHARACTER_COUNT:
            return {}
        words, folded_prompt = tokenize_with_offsets(prompt), prompt.casefold()
        word_texts = tuple(word.text for word in words)
        candidates = [text for doubt in transcript.previous_doubts for text in doubt.candidates]
        names = [text for text in (*transcript.hint_texts, *candidates) if text.casefold() in folded_prompt]
        names += [entries[0].term.text for _, _, entries in self._terms.matcher.find_all(word_texts)]
        lookup = self._create_lookup(transcript, names)
        matcher = PhraseMatcher((normalize_to_words(name), terms) for name in set(names) if (terms := lookup(name)))
        prompt_terms = {}
        for start, end, (terms, *_) in matcher.find_longest(word_texts):
            entity_types = frozenset(filter(None, [terms[0].entity]))
            value = terms[0].value if len(terms) == 1 else None
            prompt_terms[ValueSpan(words[start].start, words[end - 1].end, entity_types, value)] = terms[0]
        return prompt_terms

    def _create_lookup(self, transcript: Transcript, names: Sequence[str]) -> Callable[[str], list[Term]]:
        """Return a function that gives the distinct meanings of one of `names`, from its first source that has any."""
        name_set = set(names)
        hints = [
            Hint(hint) if isinstance(hint, str) else hint for hint in transcript.hints if _get_text(hint) in name_set
        ]
        hint_terms = [Term(hint.text, hint.entity, hint.value or hint.text) for hint in hints]
        candidate_terms = [
            Term(text, doubt.entity, text) for doubt in transcript.previous_doubts for text in doubt.candidates
        ]
        hint_matcher, candidate_matcher = (
            PhraseMatcher((normalize_to_words(term.text), term) for term in terms)
            for terms in (hint_terms, candidate_terms)
        )
        requested_type = self._get_requested_type(transcript)

        def find_terms(name: str) -> list[Term]:
            words = normalize_to_words(name)
            listed = [entry.term for entry in self._terms.matcher.get_values(words)]
            hinted, doubted = hint_matcher.get_values(words), candidate_matcher.get_values(words)
            typed = next(filter(None, ([t for t in terms if t.entity] for terms in (hinted, listed, doubted))), [])
            terms = [term for term in typed if term.entity == requested_type] or typed or hinted or doubted
            return list({(term.entity, term.value): term for term in terms}.values())

        return find_terms

    def _add_choice(
        self,
        resolution: Resolution,
        transcript: Transcript,
        prompt_terms: dict[ValueSpan, Term],
        known: Sequence[ValueSpan],
        rejected: Sequence[ValueSpan],
        is_yes: Callable[[], bool],
    ) -> Resolution:
        question = parse_question(transcript.prompt or "", tuple(prompt_terms)) if prompt_terms else Question()
        options = [prompt_terms[span] if span and span.value is not None else None for span in question.options]
        candidates = [text for doubt in transcript.previous_doubts for text in doubt.candidates]
        if not prompt_terms and candidates:  # as after "What is it for?"
            lookup = self._create_lookup(transcript, candidates)
            options = [terms[0] if len(terms := lookup(text)) == 1 else None for text in candidates]
        if not (first := next(filter(None, options), None)):
            return resolution
        slot, repair = transcript.requested_slot, resolution.repair
        # An untyped hint takes the slot's type, unless the slot may be a confirmation of that hint.
        entity_type = first.entity or self._get_requested_type(transcript)
        entity_type = entity_type or (self._slot_entities.get(slot, slot) if slot and len(options) > 1 else None)
        if not entity_type or any(entity.entity == entity_type for entity in repair.entities):
            return resolution
        is_slot_answer = bool(slot and self._slot_entities.get(slot, slot) == entity_type) or any(
            option and option.text in candidates for option in options
        )
        if len(options) == 1 and question.options and not (is_slot_answer or (question.is_clarification and not slot)):
            return resolution  # the prompt is a read-back
        other_values = [
            *rejected,
            *(span for span in known if span.entity_types and entity_type not in span.entity_types),
        ]
        rejected_values = {span.value for span in rejected}
        rejected_indexes = [i for i, term in enumerate(options) if term and term.value.casefold() in rejected_values]
        # A reply may name the type: "the second card".
        question = replace(question, words=question.words.union(normalize_to_words(entity_type)))
        choice = self._select_option(repair.text, question, options, rejected_indexes, other_values, is_yes)
        if not choice or choice.option_index in rejected_indexes or not (term := options[choice.option_index]):
            return resolution
        if not (term.entity or self._can_have_type(term.text, entity_type)):
            return resolution
        entity = Entity(entity_type, term.value, choice.start, choice.end)
        # The reply has only carrier words, so any other entity or doubt of this type is a false positive.
        doubts = tuple(doubt for doubt in repair.doubts if doubt.entities and entity_type not in doubt.entities)
        return Resolution(
            replace(repair, entities=(*repair.entities, entity), doubts=doubts),
            tuple(other for other in resolution.entities if other["entity"] != entity_type),
            resolution.rejected_entities,
            choice=entity,
            is_slot_answer=is_slot_answer,
        )

    def _select_option(
        self,
        text: str,
        question: Question,
        options: Sequence[Term | None],
        rejected_indexes: Sequence[int],
        other_values: Sequence[ValueSpan],
        is_yes: Callable[[], bool],
    ) -> Choice | None:
        if len(question.options) == 1 and is_yes():
            return Choice(0, len(text) - len(text.lstrip()), len(text.rstrip()))
        if len(options) == 1 and "no" in normalize_to_words(text):
            return None
        names = [{normalize_to_words(term.text), normalize_to_words(term.value)} if term else () for term in options]
        choice = select_by_position(text, len(question.options), rejected_indexes, other_values, question.words)
        return choice or select_by_link(text, names, self._links, other_values, question.words)


def _get_text(hint: str | Hint) -> str:
    return hint if isinstance(hint, str) else hint.text


def _locate_entity(entity: EntityDict) -> ValueSpan:
    return ValueSpan(
        entity["start"], entity["end"], frozenset((entity["entity"],)), str(entity.get("value")).casefold()
    )


def _locate_doubt(repair: Repair, doubt: Doubt) -> ValueSpan:
    return ValueSpan(*map_span_to_corrected(repair, doubt.start, doubt.end), frozenset(doubt.entities))
