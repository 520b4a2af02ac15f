"""Measures the repair on each corpus's dev split, with the default options.

Models are cached in --work. Empty it after a change to the library.
"""

import argparse
import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tables import write_table

from reheard import Environment, Repair, Repairer, Transcript
from reheard.evaluation.metrics import Prediction, count_word_errors, score_predictions
from reheard.evaluation.stages import REPAIR_STEPS, apply_steps
from reheard.io.utterances import LabelledUtterance, read_logs, read_rows
from reheard.transcript import apply_edits

COMMAND = "python benchmarks/repair.py CORPORA"
CORPUS_NAMES = ("coffee", "restaurants", "snips", "home", "earnings", "librispeech", "house")
LOG_ROW_COUNTS = (100, 500, None)  # None: all rows
CALIBRATION_BIN_COUNT = 5

Scores = dict[str, float]


def score_repairs(rows: Sequence[LabelledUtterance], repairs: Iterable[Repair]) -> Scores:
    """Score `repairs` on `rows`. Each gets its row's intent label, so that `accepted` measures the repair alone."""
    pairs = zip(rows, repairs, strict=True)
    return score_predictions(rows, [Prediction.from_repair(repair, row.intent) for row, repair in pairs])


def get_primary_score(scores: Scores) -> float:
    """Return the first of rare-word WER, WER and `accepted` that `scores` has."""
    return next(scores[name] for name in ("rare_wer", "wer", "accepted") if name in scores)


def load_or_train(
    corpus_directory: Path, model_directory: Path, log_row_count: int | None
) -> tuple[Repairer, int | None]:
    """Return the repairer cached in `model_directory` and its training time in CPU seconds, training it if necessary.

    Training uses the files of `corpus_directory` and the first `log_row_count` rows of its logs. A corpus with no
    training files gets an untrained repairer, and None as the time.
    """

    def find_files(*names: str) -> list[Path]:
        return [corpus_directory / name for name in names if (corpus_directory / name).exists()]

    sources = find_files("nlu.yml"), find_files("ontology.yml", "terms.txt"), find_files("sentences.txt")
    if not any(sources):
        return Repairer.untrained(), None
    if not (timing_path := model_directory / "seconds.json").exists():
        logs = [] if log_row_count == 0 else read_logs(corpus_directory / "logs.jsonl")[:log_row_count]
        start_s = time.process_time()
        Repairer.train(*sources, logs).save(model_directory)
        timing_path.write_text(json.dumps(round(time.process_time() - start_s)))
    return Repairer.load(model_directory), json.loads(timing_path.read_text())


class CorpusRun:
    """One repairer's output on one corpus, and the ablations of it."""

    def __init__(self, corpus_directory: Path, cache_directory: Path, log_row_count: int | None = 0) -> None:
        """Repair and score the dev split of `corpus_directory`. See `load_or_train` for `log_row_count`."""
        self.rows = list(read_rows(corpus_directory / "dev.jsonl"))
        model_directory = cache_directory / f"{corpus_directory.name}-{log_row_count}"
        self.repairer, self.training_s = load_or_train(corpus_directory, model_directory, log_row_count)
        self.repairer.warm_up()
        self.repairs, durations_s = [], []
        for row in self.rows:
            start_s = time.process_time()
            self.repairs.append(self.repairer.repair(row.transcript))
            durations_s.append(time.process_time() - start_s)
        self.median_ms = round(1000 * statistics.median(durations_s), 1)
        self.scores = score_repairs(self.rows, self.repairs)

    def score_steps(self, steps: Sequence[str]) -> float:
        """Return the primary score with only the edits of `steps` applied."""
        transcripts = (Transcript(apply_steps(repair, steps), spoken=False) for repair in self.repairs)
        return get_primary_score(score_repairs(self.rows, map(self.repairer.repair, transcripts)))

    def score_without_environment(self) -> Scores:
        """Return the scores with each row's environment withheld."""
        transcripts = (replace(row.transcript, environment=Environment()) for row in self.rows)
        return score_repairs(self.rows, map(self.repairer.repair, transcripts))

    def measure_unmarked_harm(self) -> float:
        """Return the harm to the references, given as messages with no `asr` metadata."""
        rows = [
            replace(row, transcript=Transcript(row.reference, prompt=row.transcript.prompt, spoken=None))
            for row in self.rows
        ]
        return score_repairs(rows, (self.repairer.repair(row.transcript) for row in rows))["harm"]

    def compute_calibration_error(self) -> float:
        """Return the expected calibration error of the edits in percentage points, over bins of equal count.

        An edit is correct if it reduces the word errors. Edits that normalization removes are excluded.
        """
        outcomes = []
        for row, repair in zip(self.rows, self.repairs, strict=True):
            errors_before = count_word_errors(row.reference, repair.heard)
            for edit in repair.edits:
                if count_word_errors(repair.heard, edited_text := apply_edits(repair.heard, [edit])):
                    outcomes.append((edit.confidence, count_word_errors(row.reference, edited_text) < errors_before))
        residuals = [confidence - is_correct for confidence, is_correct in sorted(outcomes)]
        edges = [len(residuals) * index // CALIBRATION_BIN_COUNT for index in range(CALIBRATION_BIN_COUNT + 1)]
        total_error = sum(abs(sum(residuals[start:end])) for start, end in itertools.pairwise(edges))
        return round(100 * total_error / len(residuals), 1)

    def format_cells(self) -> list[object]:
        """Return this run's cells of the `repair` table."""
        scores, costs = self.scores, [self.training_s, self.median_ms]
        if "wer" not in scores:
            return [f"accepted {self.score_steps(())} → {scores['accepted']}", *[None] * 5, *costs]
        metric, title = ("rare_wer", "rare-word WER") if "rare_wer" in scores else ("wer", "WER")
        before, after = scores[f"{metric}_heard"], scores[metric]
        return [
            f"{title} {before} → {after} ({after / before - 1:+.1%})",
            f"{scores['rows_better']} / {scores['rows_worse']}",
            scores.get("fixed"),
            scores.get("harm"),
            self.measure_unmarked_harm(),
            self.compute_calibration_error(),
            *costs,
        ]


def write_tables(corpora_directory: Path, cache_directory: Path) -> None:
    """Run each corpus in `corpora_directory` with the models in `cache_directory`, and write the four tables."""
    runs = {name: CorpusRun(corpora_directory / name, cache_directory) for name in CORPUS_NAMES}
    log_runs = {count: CorpusRun(corpora_directory / "restaurants", cache_directory, count) for count in LOG_ROW_COUNTS}
    header = ["Corpus", "Result", "Rows better / worse", "Fixed %", "Harm %", "Harm, unmarked %"]
    header += ["Calibration error, points", "Training, CPU s", "Median repair, CPU ms"]
    rows = [[name, *run.format_cells()] for name, run in (runs | {"restaurants, with logs": log_runs[None]}).items()]
    write_table("repair", COMMAND, header, rows)

    step_prefixes = [REPAIR_STEPS[:count] for count in range(len(REPAIR_STEPS) + 1)]
    rows = [[name, *map(run.score_steps, step_prefixes)] for name, run in runs.items()]
    write_table("steps", COMMAND, ["Corpus", "As heard", *(f"+ {step}" for step in REPAIR_STEPS)], rows)

    rows = [
        [name, condition, get_primary_score(scores), scores.get("harm")]
        for name in ("coffee", "home")
        for condition, scores in (("withheld", runs[name].score_without_environment()), ("given", runs[name].scores))
    ]
    write_table("repair-environment", COMMAND, ["Corpus", "Environment", "Accepted or WER", "Harm %"], rows)

    rows = []
    for count, run in ({0: runs["restaurants"]} | log_runs).items():
        relative_change = run.scores["wer"] / run.scores["wer_heard"] - 1
        rows.append(
            ["all" if count is None else count, run.scores["wer"], f"{relative_change:+.1%}", run.scores["harm"]]
        )
    write_table("logs", COMMAND, ["Rows of logs", "WER", "Change", "Harm %"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the directory of the corpora")
    parser.add_argument("--work", type=Path, help="caches the models between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_tables(arguments.corpora.resolve(), arguments.work or Path(temporary_directory))


if __name__ == "__main__":
    main()
