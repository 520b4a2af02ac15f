"""Scores a model on labelled rows: before the repair, after each step, and by acoustic environment."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any

from tqdm import tqdm

from reheard.errors import ReheardError
from reheard.evaluation.bootstrap import BootstrapAccumulator
from reheard.evaluation.metrics import (
    METRIC_TITLES,
    MetricCounts,
    Prediction,
    collect_entity_types,
    compute_correction_counts,
    compute_metric_counts,
    normalize_label,
)
from reheard.evaluation.stages import FINAL_STAGE, HYPOTHESIS_STAGE, REFERENCE_STAGE, REPAIR_STEPS, predict_stages
from reheard.evaluation.term_errors import (
    TermStatistics,
    build_term_matcher,
    compute_term_outcomes,
    contains_term,
    find_terms,
)
from reheard.evaluation.transcription import transcribe_row
from reheard.io.text_files import StrPath
from reheard.io.utterances import LabelledUtterance, read_rows
from reheard.model import Model
from reheard.recognizers import load_recognizer
from reheard.transcript import Environment, Repair

MAX_ROWS_PER_VERDICT = 1000
MAX_ENVIRONMENTS = 40
MAX_LISTED_TERMS = 30
MAX_LISTED_CONFUSIONS = 10

_SNR_BAND_UPPER_BOUNDS = {"under 5 dB": 5, "5 to 10 dB": 10, "10 to 20 dB": 20, "20 dB and over": math.inf}


def _get_counter_name(metric: str, stage: str) -> str:
    return f"{metric} {stage}"


# These map keys of the JSON result to counter names of the bootstrap accumulator.
_MAIN_COUNTERS = {
    key: _get_counter_name(metric, stage)
    for metric in METRIC_TITLES
    for key, stage in ((f"{metric}_heard", HYPOTHESIS_STAGE), (metric, FINAL_STAGE))
} | {"fixed": "fixed", "harm": "harm"}
_REFERENCE_COUNTERS = {
    f"{metric}_typed": _get_counter_name(metric, REFERENCE_STAGE)
    for metric in ("intent", "entity_f1", "understood", "accepted")
}


class Verdict(Enum):
    """The effect of the repair on a row, worst first. The values are the report's labels."""

    HARMED = "spoiled"  # a correct hypothesis now has errors
    FALSE_TERM = "misled"  # an incorrect hypothesis now contains a term that is not in the reference
    WORSE = "worse"
    SAME = "same"
    BETTER = "better"
    FIXED = "fixed"

    @classmethod
    def from_error_counts(cls, errors_before: int, errors_after: int, has_false_term: bool) -> "Verdict":
        """Classify a row by its error counts before and after the repair, and by whether it gained a false term."""
        if has_false_term and errors_before:
            return cls.FALSE_TERM
        if errors_after > errors_before:
            return cls.WORSE if errors_before else cls.HARMED
        if errors_after < errors_before:
            return cls.BETTER if errors_after else cls.FIXED
        return cls.SAME


@dataclass(frozen=True)
class ChangedRow:
    """A row whose repair has an edit or a doubt."""

    row: LabelledUtterance
    repair: Repair


class Evaluation:
    """Accumulates a model's scores over a stream of rows.

    Attributes:
        verdict_counts: The number of changed rows with each verdict.
        changed_rows: The first `MAX_ROWS_PER_VERDICT` changed rows of each verdict. No other row is retained.
        term_statistics: The errors on each term that occurs in the references.
    """

    def __init__(self, model: Model, entity_types: Collection[str]) -> None:
        """Prepare to score `model`. `entity_types` is the result of `collect_entity_types` for all the rows.

        Raises:
            ReheardError: `model` is in shadow mode.
        """
        if model.shadow:
            raise ReheardError("REHEARD_MODE=shadow applies no repairs, so there is nothing to score. Unset it")
        self.verdict_counts: Counter[Verdict] = Counter()
        self.changed_rows: dict[Verdict, list[ChangedRow]] = {verdict: [] for verdict in Verdict}
        self.term_statistics: dict[str, TermStatistics] = {}
        self._model, self._entity_types = replace(model, strict=True), entity_types
        self._term_matcher = build_term_matcher(term.text for term in model.repairer.ontology.terms)
        self._overall = BootstrapAccumulator()
        self._by_environment: defaultdict[str, BootstrapAccumulator] = defaultdict(BootstrapAccumulator)
        self._edit_counts: Counter[str] = Counter()
        self._intent_confusions: Counter[tuple[str, str]] = Counter()
        self._row_counts = {"rows_better": 0, "rows_worse": 0, "rows_misled": 0, "touched": 0}

    def add_row(self, row: LabelledUtterance, cluster_id: int | None = None) -> None:
        """Run the model on `row` and add its scores. Rows with the same `cluster_id` are resampled together.

        An error in any stage of the model propagates: a fallback result is never scored.
        """
        repair = self._model.repair(row.transcript)
        predictions = predict_stages(self._model, row, repair)
        counts_by_stage = self._score_stages(row, predictions)
        errors_before, errors_after = (_count_errors(counts_by_stage[name]) for name in (HYPOTHESIS_STAGE, FINAL_STAGE))
        counters = {
            _get_counter_name(metric, stage): pair
            for stage, counts in counts_by_stage.items()
            for metric, pair in counts.items()
        }
        if row.reference is not None:
            counters |= compute_correction_counts(errors_before, errors_after)
            self._row_counts["touched"] += repair.heard == row.reference != repair.text
        self._overall.add_row(counters, cluster_id)
        main_counters = {name: counters[name] for name in _MAIN_COUNTERS.values() if name in counters}
        for name in _get_environment_names(row.transcript.environment):
            if name in self._by_environment or len(self._by_environment) < MAX_ENVIRONMENTS:
                self._by_environment[name].add_row(main_counters, cluster_id)
        self._edit_counts.update(edit.step for edit in repair.edits)
        predicted_intent = predictions[FINAL_STAGE].intent
        if row.intent and predicted_intent and normalize_label(row.intent) != normalize_label(predicted_intent):
            self._intent_confusions[row.intent, predicted_intent] += 1
        if repair.edits or repair.doubts:
            self._record_change(row, repair, errors_before, errors_after)

    def to_json(self) -> dict[str, Any]:
        """Return the object that `reheard evaluate --json` prints."""
        overall = self._overall
        scores: dict[str, Any] = {"rows": overall.row_count} | overall.to_json(_MAIN_COUNTERS | _REFERENCE_COUNTERS)
        for metric in METRIC_TITLES:
            if None not in (scores.get(metric), scores.get(f"{metric}_heard")):
                scores[f"{metric}_change"] = round(scores[metric] - scores[f"{metric}_heard"], 2)
                scores["intervals"][f"{metric}_change"] = overall.compute_difference_interval(
                    _MAIN_COUNTERS[f"{metric}_heard"], _MAIN_COUNTERS[metric]
                )
        terms = [term.to_json() for term in self.term_statistics.values() if term.errors_before or term.errors_after]
        # Scenes in alphabetical order, then SNR bands in ascending order.
        environments = sorted(self._by_environment, key=lambda name: (_SNR_BAND_UPPER_BOUNDS.get(name, 0), name))
        return scores | {
            **self._row_counts,
            "steps": {
                step: {"edits": self._edit_counts[step]}
                | overall.to_json({metric: _get_counter_name(metric, step) for metric in METRIC_TITLES})
                for step in REPAIR_STEPS
            },
            "environments": {
                name: {"rows": self._by_environment[name].row_count}
                | self._by_environment[name].to_json(_MAIN_COUNTERS)
                for name in environments
            },
            "terms": sorted(terms, key=lambda term: (-term["errors"], -term["errors_heard"]))[:MAX_LISTED_TERMS],
            "confusions": [
                {"intent": expected, "taken_for": predicted, "rows": row_count}
                for (expected, predicted), row_count in self._intent_confusions.most_common(MAX_LISTED_CONFUSIONS)
            ],
        }

    def _score_stages(self, row: LabelledUtterance, predictions: Mapping[str, Prediction]) -> dict[str, MetricCounts]:
        """Return the metric counts of each stage, and update `term_statistics`."""
        term_outcomes, counts = {}, {}
        for prediction in set(predictions.values()):  # most stages share one prediction
            term_outcomes[prediction] = outcomes = compute_term_outcomes(self._term_matcher, row, prediction)
            counts[prediction] = compute_metric_counts(row, prediction, self._entity_types)
            if outcomes:
                error_count = sum(outcome.substitution is not None for outcome in outcomes)
                counts[prediction]["term_errors"] = error_count, len(outcomes)
        for before, after in zip(
            term_outcomes[predictions[HYPOTHESIS_STAGE]], term_outcomes[predictions[FINAL_STAGE]], strict=True
        ):
            self.term_statistics.setdefault(before.term, TermStatistics(before.term)).add_occurrence(before, after)
        return {stage: counts[prediction] for stage, prediction in predictions.items()}

    def _record_change(self, row: LabelledUtterance, repair: Repair, errors_before: int, errors_after: int) -> None:
        # One wrong term in place of three wrong words lowers the error count, but is worse for the user.
        expected_text = " | ".join(value for _, value in row.entities or ()) if row.reference is None else row.reference
        has_false_term = errors_after > 0 and any(
            not contains_term(repair.heard, term) and not contains_term(expected_text, term)
            for term, _, _ in find_terms(self._term_matcher, repair.text, row.transcript.hint_texts)
        )
        self._row_counts["rows_better"] += errors_after < errors_before
        self._row_counts["rows_worse"] += errors_after > errors_before
        self._row_counts["rows_misled"] += has_false_term
        verdict = Verdict.from_error_counts(errors_before, errors_after, has_false_term)
        self.verdict_counts[verdict] += 1
        if self.verdict_counts[verdict] <= MAX_ROWS_PER_VERDICT:
            self.changed_rows[verdict].append(ChangedRow(row, repair))


def evaluate_file(model: Model, path: StrPath, recognizer_name: str | None = None) -> Evaluation:
    """Score `model` on the labelled rows in the JSON Lines or CSV file at `path`.

    Each row's `audio` is transcribed if `recognizer_name` is given, or if the rows have `audio` and no `heard`.

    Raises:
        ReheardError: `path` is not a regular file, a row is invalid, no row is labelled, or `model` is in shadow mode.
    """
    if Path(path).exists() and not Path(path).is_file():
        raise ReheardError(f"{path}: expected a regular file. The rows are read twice, so a pipe is not supported")
    use_audio = bool(recognizer_name) or (not _has_column(path, "heard") and _has_column(path, "audio"))
    input_column = "audio" if use_audio else "heard"
    # The first pass validates every line before the slow work starts.
    entity_types: set[str] = set()
    row_count = 0
    for row in _read_labelled_rows(path, input_column):
        entity_types |= collect_entity_types([row])
        row_count += 1
    if not row_count:
        raise ReheardError(f"{path}: no row has `said`, `intent` or `entities`, so there is nothing to score against")
    evaluation = Evaluation(model, entity_types)
    recognizer = load_recognizer(recognizer_name) if use_audio else None
    for row in tqdm(
        _read_labelled_rows(path, input_column), "Scoring", row_count, unit=" rows", leave=False, disable=None
    ):
        try:
            evaluation.add_row(transcribe_row(row, recognizer, model) if recognizer else row)
        except ReheardError as error:
            raise ReheardError(f"{path}, line {row.line}: {error}") from error
    return evaluation


def _has_column(path: StrPath, column: str) -> bool:
    try:
        return next(read_rows(path, (column,)), None) is not None
    except ReheardError:
        return False  # the validation pass reports any other error in the file


def _read_labelled_rows(path: StrPath, input_column: str) -> Iterator[LabelledUtterance]:
    for row in read_rows(path, (input_column,)):
        if (row.reference, row.intent, row.entities) != (None, None, None):
            yield row


def _count_errors(counts: MetricCounts) -> int:
    """Return the number of word errors or, for a row with no reference, of intent and entity errors."""
    if "wer" in counts:
        return counts["wer"][0]
    return sum(total - correct for name, (correct, total) in counts.items() if name in ("intent", "entity_f1"))


def _get_environment_names(environment: Environment) -> Iterator[str]:
    if environment.scene:
        yield environment.scene
    if environment.snr_db is not None:
        yield next(band for band, upper_bound in _SNR_BAND_UPPER_BOUNDS.items() if environment.snr_db < upper_bound)
