"""Fits the repair resources: the language models, the inferred triples and the log statistics."""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Sequence

from reheard.io.utterances import LabelledUtterance
from reheard.lm.class_ngram import NUMBER_ID, RESERVED_TOKENS, ClassNgramModel, get_class_token, get_word_token
from reheard.ontology import Example, Ontology, Triple
from reheard.ontology.term_index import TermIndex
from reheard.repair.context_bias import ContextModel
from reheard.repair.generators.lm_infill import InfillGenerator
from reheard.repair.generators.logged_errors import (
    MAX_PHRASE_WORD_COUNT,
    LoggedErrorModel,
    extract_prompt_words,
    iterate_phrases,
)
from reheard.repair.nbest_list import find_differences
from reheard.repair.options import RepairOptions
from reheard.repair.resources import RepairResources
from reheard.repair.training.lstm import train_lstm
from reheard.text.normalization import CARDINALS, FUNCTION_WORDS, Words, normalize_to_words, tokenize_with_offsets

_MAX_INFILL_PHRASE_COUNT = 8000
_MIN_TRIPLE_LIFT = 2.5
_MIN_PROMPT_WORD_FREQUENCY, _MAX_PROMPT_WORD_COUNT = 20, 200
_MIN_SCORED_ROW_COUNT = 200
_LIFT_SMOOTHING = 3.0


def fit_resources(
    ontology: Ontology, examples: Sequence[Example], options: RepairOptions, logs: Sequence[LabelledUtterance] = ()
) -> RepairResources:
    """Return the resources for `ontology`, fitted to `examples` and to the hypotheses and references of `logs`."""
    examples = [*examples, *(Example(row.reference or "") for row in logs)]
    term_counts: Counter[str] = Counter()
    typed_terms = TermIndex([term for term in ontology.terms if term.entity])
    annotated_classes = {entity.entity for example in examples for entity in example.entities}
    tokenized = (_tokenize_example(example, typed_terms, annotated_classes, term_counts) for example in examples)
    sentences = [tokens for tokens in tokenized if tokens]
    lm = ClassNgramModel.fit(TermIndex(ontology.terms, term_counts), sentences)
    infill = None
    if sentences:
        token_ids = [sentence[:-1] for sentence in lm.sentence_counts]
        lstm = train_lstm(token_ids, len(RESERVED_TOKENS) + len(lm.class_to_id), options.preset, options.random_seed)
        infill = InfillGenerator(lm.tokens, lstm, _estimate_phrase_log_priors(sentences))
    context = ContextModel(ontology, _infer_triples(examples), lm.terms)
    return RepairResources(ontology, dict(term_counts), lm, context, infill, _fit_logged_errors(logs))


def _tokenize_example(
    example: Example, typed_terms: TermIndex, annotated_classes: set[str], term_counts: Counter[str]
) -> list[str]:
    """Return the tokens of `example` with class tokens for its terms, and add the terms to `term_counts`.

    Terms are found by exact match in plain sentences, and for the classes that no example annotates.
    """
    spans = tokenize_with_offsets(example.text)
    words = tuple(span.text for span in spans)
    terms: dict[int, tuple[int, str]] = {}  # start index: (end index, class)
    for start, end, entries in typed_terms.matcher.find_longest(words):
        entity = entries[0].term.entity
        if entity and (example.intent is None or entity not in annotated_classes):
            terms[start] = end, entity
    for annotation in example.entities[::-1]:
        indexes = [index for index, span in enumerate(spans) if annotation.start <= span.start < annotation.end]
        if indexes and annotation.entity in typed_terms.class_sizes:
            terms = {start: term for start, term in terms.items() if start > indexes[-1] or term[0] <= indexes[0]}
            terms[indexes[0]] = indexes[-1] + 1, annotation.entity
    tokens, position = [], 0
    while position < len(words):
        end, entity = terms.get(position, (position + 1, None))
        tokens.append(get_class_token(entity) if entity else get_word_token(words[position]))
        if entity:
            term_counts[" ".join(words[position:end])] += 1
        position = end
    return tokens


def _estimate_phrase_log_priors(sentences: Sequence[Sequence[str]]) -> dict[str, float]:
    """Return a log prior for each word of `sentences`, and for each bigram that occurs more than once."""
    counts: Counter[str] = Counter()
    for sentence in sentences:
        words = [token if token[0] not in "[<" else "" for token in sentence]
        counts.update(filter(None, words))
        counts.update(f"{first} {second}" for first, second in itertools.pairwise(words) if first and second)
    token_count = sum(map(len, sentences))
    has_numbers = any(RESERVED_TOKENS[NUMBER_ID] in sentence for sentence in sentences)
    log_priors = dict.fromkeys(sorted(CARDINALS), -5.0) if has_numbers else {}
    frequent = [(phrase, count) for phrase, count in counts.most_common() if count > 1 or " " not in phrase]
    # The distribution is flattened, because a phrase is more probable in context than its frequency suggests.
    return log_priors | {
        phrase: round(0.7 * math.log(count / token_count), 2) for phrase, count in frequent[:_MAX_INFILL_PHRASE_COUNT]
    }


def _infer_triples(examples: Sequence[Example]) -> list[Triple]:
    """Return the pairs with a high lift in `examples`: a leading verb and a term, or two terms."""
    pair_counts: Counter[Triple] = Counter()
    counts: Counter[str] = Counter()
    annotated = [example for example in examples if example.entities]
    for example in annotated:
        terms = [example.text[entity.start : entity.end].lower() for entity in example.entities]
        prefix = normalize_to_words(example.text[: min(entity.start for entity in example.entities)])
        verbs = [word for word in prefix if word not in FUNCTION_WORDS][:1]
        counts.update({*verbs, *terms})
        pair_counts.update(Triple(verb, "takes", term) for verb in verbs for term in terms)
        pair_counts.update(Triple(first, "goes with", second) for first in terms for second in terms if first < second)
    return [
        triple
        for triple, count in pair_counts.items()
        if count > 1 and count - 1 > _MIN_TRIPLE_LIFT * counts[triple.subject] * counts[triple.object] / len(annotated)
    ]


def _fit_logged_errors(logs: Sequence[LabelledUtterance]) -> LoggedErrorModel:
    hypotheses = [normalize_to_words(row.transcript.text) for row in logs]
    references = [normalize_to_words(row.reference or "") for row in logs]
    reference_counts: dict[str, Counter[str]] = {}
    for hypothesis, reference in zip(hypotheses, references, strict=True):
        for start, end, reference_start, reference_end in find_differences(hypothesis, reference):
            correction = reference[reference_start:reference_end]
            if 0 < end - start <= MAX_PHRASE_WORD_COUNT and len(correction) <= MAX_PHRASE_WORD_COUNT:
                reference_counts.setdefault(" ".join(hypothesis[start:end]), Counter())[" ".join(correction)] += 1
    phrases = (phrase for hypothesis in hypotheses for _, _, phrase in iterate_phrases(hypothesis))
    hypothesis_counts = Counter(phrase for phrase in phrases if phrase in reference_counts)
    replies = [
        (extract_prompt_words(row.transcript.prompt), words) for row, words in zip(logs, references, strict=True)
    ]
    nbest_scores = [[alternative.score or 0.0 for alternative in row.transcript.alternatives] for row in logs]
    score_ranges = [max(scores) - min(scores) for scores in nbest_scores if len(scores) > 1]
    score_scale = statistics.median(score_ranges) / 3 if len(score_ranges) >= _MIN_SCORED_ROW_COUNT else 0
    return LoggedErrorModel(hypothesis_counts, reference_counts, _estimate_prompt_log_lifts(replies), score_scale)


def _estimate_prompt_log_lifts(replies: Sequence[tuple[set[str], Words]]) -> dict[str, dict[str, float]]:
    """Return the smoothed log lift of each reply word given each frequent prompt word, without those near zero."""
    totals = Counter(word for _, words in replies for word in set(words))
    prompt_word_counts = Counter(word for prompt_words, _ in replies for word in sorted(prompt_words))
    log_lifts = {}
    for prompt_word, count in prompt_word_counts.most_common(_MAX_PROMPT_WORD_COUNT):
        if count >= _MIN_PROMPT_WORD_FREQUENCY:
            observed = Counter(word for prompt, words in replies if prompt_word in prompt for word in set(words))
            expected = {word: total * count / len(replies) for word, total in sorted(totals.items()) if total > 2}
            lifts = {w: (observed[w] + _LIFT_SMOOTHING) / (mean + _LIFT_SMOOTHING) for w, mean in expected.items()}
            log_lifts[prompt_word] = {w: round(math.log(lift), 2) for w, lift in lifts.items() if not 0.8 < lift < 1.25}
    return log_lifts
