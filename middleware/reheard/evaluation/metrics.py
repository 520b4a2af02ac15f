"""Accuracy metrics. Each is a percentage: the sum of the rows' numerators over the sum of their denominators.

`score_predictions` scores a whole data set. The other functions compute the counts of one row.
"""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from rapidfuzz.distance import Levenshtein
from whisper_normalizer.english import EnglishTextNormalizer

from reheard.io.utterances import LabelledUtterance
from reheard.transcript import Repair

METRIC_TITLES = {
    "wer": "Word error rate",
    "wrr": "Word recognition rate",
    "term_errors": "Term errors",
    "rare_wer": "Rare-word error rate",
    "intent": "Intent accuracy",
    "entity_f1": "Entity F1",
    "understood": "Understood",
    "accepted": "Accepted",
}
LOWER_IS_BETTER = ("wer", "term_errors", "rare_wer")

MetricCounts = dict[str, tuple[int, int]]  # metric name -> (numerator, denominator)
EntityPair = tuple[str, str]  # (entity type, value)

_english_normalizer = EnglishTextNormalizer()


@dataclass(frozen=True)
class Prediction:
    """A system's output for one utterance. `intent` is None if the system does not classify intents."""

    text: str
    intent: str | None = None
    entities: tuple[EntityPair, ...] = ()

    @classmethod
    def from_repair(cls, repair: Repair, intent: str | None = None) -> "Prediction":
        """Return a prediction with the corrected text and the entities of `repair`, and with `intent`."""
        return cls(repair.text, intent, tuple((entity.entity, entity.value) for entity in repair.entities))


def score_predictions(rows: Sequence[LabelledUtterance], predictions: Sequence[Prediction]) -> dict[str, float]:
    """Score `predictions` against `rows`, paired by position.

    Returns:
        Percentages rounded to two decimals, and row counts, under the keys of `reheard evaluate --json`. A metric
        is absent if the rows lack its labels or its denominator is zero.

        - Always: `rows`.
        - With references: `wer`, `wrr` and, given rare words, `rare_wer`; each also with the suffix `_heard`, for the
          uncorrected hypothesis; `fixed`, `harm`, `rows_better`, `rows_worse` and `touched`.
        - With intent labels, if any prediction has an intent: `intent`. A prediction without one is then an error.
        - With entity labels: `entity_f1` and, if `intent` is scored, `understood` and `accepted`.

    Raises:
        ValueError: `rows` and `predictions` differ in length.
    """
    entity_types = collect_entity_types(rows)
    if any(prediction.intent for prediction in predictions):
        predictions = [replace(prediction, intent=prediction.intent or "") for prediction in predictions]
    metric_counts = []
    row_counts = Counter(rows=len(rows))
    for row, prediction in zip(rows, predictions, strict=True):
        counts = compute_metric_counts(row, prediction, entity_types)
        if row.reference is not None:
            hypothesis_counts = _compute_text_counts(row.reference, row.transcript.text, row.rare)
            errors_before, errors_after = hypothesis_counts["wer"][0], counts["wer"][0]
            counts |= {f"{name}_heard": pair for name, pair in hypothesis_counts.items()}
            counts |= compute_correction_counts(errors_before, errors_after)
            row_counts["rows_better"] += errors_after < errors_before
            row_counts["rows_worse"] += errors_after > errors_before
            row_counts["touched"] += row.transcript.text == row.reference != prediction.text
        metric_counts.append(counts)
    return {**row_counts, **aggregate_counts(metric_counts)}


def aggregate_counts(metric_counts: Iterable[MetricCounts]) -> dict[str, float]:
    """Return each metric's percentage over `metric_counts`. A metric whose total denominator is zero is absent."""
    numerators: Counter[str] = Counter()
    denominators: Counter[str] = Counter()
    for counts in metric_counts:
        for name, (numerator, denominator) in counts.items():
            numerators[name] += numerator
            denominators[name] += denominator
    percentages = {name: compute_percentage(numerators[name], total) for name, total in denominators.items()}
    return {name: value for name, value in percentages.items() if value is not None}


def compute_metric_counts(
    row: LabelledUtterance, prediction: Prediction, entity_types: Collection[str]
) -> MetricCounts:
    """Return the counts of `prediction` for each metric that `row` has labels for.

    Predicted entities whose type is not in `entity_types` (see `collect_entity_types`) are ignored.
    """
    counts = {} if row.reference is None else _compute_text_counts(row.reference, prediction.text, row.rare)
    is_intent_correct = normalize_label(row.intent) == normalize_label(prediction.intent)
    if row.intent and prediction.intent is not None:
        counts["intent"] = is_intent_correct, 1
    if row.entities is not None:
        expected = normalize_entities(row.entities)
        predicted = {pair for pair in normalize_entities(prediction.entities) if pair[0] in entity_types}
        counts["entity_f1"] = 2 * len(expected & predicted), len(expected) + len(predicted)
        if "intent" in counts:
            predicted_of_expected_types = {pair for pair in predicted if pair[0] in dict(expected)}
            counts["understood"] = is_intent_correct and expected == predicted, 1
            counts["accepted"] = is_intent_correct and expected == predicted_of_expected_types, 1
    return counts


def compute_correction_counts(errors_before: int, errors_after: int) -> MetricCounts:
    """Return the counts of `fixed` and `harm`, given a row's word errors before and after correction."""
    return {
        "fixed": (errors_before > 0 and errors_after == 0, errors_before > 0),
        "harm": (errors_before == 0 and errors_after > 0, errors_before == 0),
    }


def compute_percentage(numerator: int, denominator: int) -> float | None:
    """Return `numerator / denominator` as a percentage with two decimals, or None if `denominator` is zero."""
    return round(100 * numerator / denominator, 2) if denominator else None


def count_word_errors(reference: str, hypothesis: str) -> int:
    """Return the word edit distance between `reference` and `hypothesis`, after Whisper's English normalization."""
    return _compute_text_counts(reference, hypothesis, None)["wer"][0]


def collect_entity_types(rows: Iterable[LabelledUtterance]) -> set[str]:
    """Return the normalized entity types that occur in the labels of `rows`."""
    return {normalize_label(entity_type) for row in rows for entity_type, _ in row.entities or ()}


def normalize_label(name: str | None) -> str:
    """Return the intent or entity type `name` in NFKC and case-folded, without outer spaces and periods."""
    return unicodedata.normalize("NFKC", name or "").casefold().strip(". ")


def normalize_entities(entities: Iterable[EntityPair]) -> frozenset[EntityPair]:
    """Return `entities` with normalized types and values, for comparison."""
    return frozenset((normalize_label(entity_type), _normalize_text(value)) for entity_type, value in entities)


@lru_cache(maxsize=4096)
def _normalize_text(text: str) -> str:
    return str(_english_normalizer(text.replace("’", "'")))  # spreadsheets convert typed apostrophes to U+2019


def _compute_text_counts(reference: str, hypothesis: str, rare_words: Collection[str] | None) -> MetricCounts:
    reference_words = _normalize_text(reference).split()
    errors = Levenshtein.editops(reference_words, _normalize_text(hypothesis).split())
    hit_count = len(reference_words) - sum(error.tag != "insert" for error in errors)
    counts = {"wer": (len(errors), len(reference_words)), "wrr": (hit_count, len(reference_words))}
    if rare_words is not None:
        counts["rare_wer"] = _compute_rare_word_counts(reference, hypothesis, rare_words)
    return counts


def _compute_rare_word_counts(reference: str, hypothesis: str, rare_words: Collection[str]) -> tuple[int, int]:
    """Return the counts of B-WER (Le et al., 2021), which is defined on lower-case words with no normalization."""
    reference_words, hypothesis_words = (
        [word.strip('.,?!;:"') for word in text.lower().split()] for text in (reference, hypothesis)
    )
    rare_words = {word.lower() for word in rare_words}
    error_words = (
        hypothesis_words[error.dest_pos] if error.tag == "insert" else reference_words[error.src_pos]
        for error in Levenshtein.editops(reference_words, hypothesis_words)
    )
    return sum(word in rare_words for word in error_words), sum(word in rare_words for word in reference_words)
