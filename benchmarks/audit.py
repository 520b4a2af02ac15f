"""Compares the audit's estimate with the coffee corpus's real recordings, and measures training on its output."""

import argparse
import json
import tempfile
from dataclasses import replace
from pathlib import Path

from tables import write_table
from voice import transcribe_directory, write_recordings

from reheard import Model, Repairer, Transcript
from reheard.evaluation.audit import run_audit
from reheard.evaluation.evaluator import Evaluation, evaluate_file
from reheard.evaluation.hypothesis_sources import RecognizerSource, SimulatorSource
from reheard.io.utterances import read_rows
from reheard.ontology import read_nlu

COMMAND = "python benchmarks/audit.py CORPORA"
UTTERANCE_COUNT = 150
MODEL_DIRECTORY_NAME = "audited"


def write_recognized_rows(model: Model, split_path: Path, recognizer_name: str, work_directory: Path) -> Path:
    """Write the rows of `split_path` with the hypotheses of `reheard listen` on the noisy recordings; return the path.

    The transcripts are cached in `work_directory`, in the same files as those of benchmarks/voice.py.
    """
    hints = () if recognizer_name == "vosk" else model.get_biasing_phrases()
    turns = transcribe_directory(
        recognizer_name, work_directory / "kitchen", work_directory / MODEL_DIRECTORY_NAME, hints
    )
    rows = [replace(row, transcript=turns.get(row.id, [Transcript("")])[0]) for row in read_rows(split_path)]
    path = work_directory / f"real-{recognizer_name}.jsonl"
    path.write_text("".join(json.dumps(row.to_json()) + "\n" for row in rows))
    return path


def format_cells(evaluation: Evaluation) -> list[object]:
    """Return the row count of `evaluation`, and `accepted` before and after repair."""
    scores = evaluation.to_json()
    low, high = scores["intervals"]["accepted"]
    return [scores["rows"], f"{scores['accepted_heard']:.1f}", f"{scores['accepted']:.1f} ({low:.1f} to {high:.1f})"]


def write_tables(corpora_directory: Path, work_directory: Path) -> None:
    """Run the audits of the coffee corpus in `corpora_directory`, with their files in `work_directory`."""
    split_path, data = corpora_directory / "coffee/dev.jsonl", read_nlu(corpora_directory / "coffee/nlu.yml")
    model = Model.train(data)
    model.save(work_directory / MODEL_DIRECTORY_NAME)
    write_recordings(split_path, corpora_directory / "noise/kitchen-picovoice.flac", work_directory)
    result = run_audit(model, data, work_directory / "audit-quick", SimulatorSource(), UTTERANCE_COUNT)
    estimate_rows = [
        ["Simulator", "`audit --quick`", *format_cells(result.evaluation)],
        ["Whisper, no hints", "real recordings", *format_cells(evaluate_file(model, split_path))],
    ]
    training_rows = []
    for name in ("whisper", "vosk"):
        output_directory = work_directory / f"audit-{name}"
        recognized_path = write_recognized_rows(model, split_path, name, work_directory)
        result = run_audit(model, data, output_directory, RecognizerSource(name), UTTERANCE_COUNT)
        estimate_rows.append([name.title(), "`audit`", *format_cells(result.evaluation)])
        estimate_rows.append([name.title(), "real recordings", *format_cells(evaluate_file(model, recognized_path))])
        variants = (
            model,
            Model.train(data, logs=output_directory / "rows.jsonl"),
            replace(model, repairer=Repairer.train(data, output_directory / "sounds_like.yml")),
        )
        test_sets = {name.title(): recognized_path} | ({"Whisper, no hints": split_path} if name == "whisper" else {})
        for title, path in test_sets.items():
            accuracies = (evaluate_file(variant, path).to_json()["accepted"] for variant in variants)
            training_rows.append([title, *(f"{accuracy:.1f}" for accuracy in accuracies)])
    header = ["Recognizer", "Speech", "Utterances", "Accepted as heard", "Accepted after repair (95% interval)"]
    write_table("audit-estimate", COMMAND, header, estimate_rows)
    header = ["Real recordings, accepted", "No audit", "With its rows as logs", "With its `sounds_like` lines"]
    write_table("audit-training", COMMAND, header, training_rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the directory of the corpora")
    parser.add_argument("--work", type=Path, help="caches the transcripts; can be shared with benchmarks/voice.py")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_tables(arguments.corpora.resolve(), arguments.work or Path(temporary_directory))


if __name__ == "__main__":
    main()
