"""Measures intent accuracy against a linear baseline, calibration, and out-of-scope rejection."""

import argparse
import json
import statistics
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from tables import write_table

from reheard import Environment, IntentClassifier, Repairer
from reheard.evaluation.metrics import Prediction, compute_metric_counts, score_predictions
from reheard.io.utterances import read_rows

# (corpus name, whether training uses its logs)
CONDITIONS = [("restaurants", False), ("restaurants", True), ("snips", False), ("home", False), ("coffee", False)]
# From the corpora's README, on references and on hypotheses: an SVM over phoneme n-grams and a frozen MiniLM.
LINEAR_BASELINES = {"restaurants": "97.7 → 88.8", "snips": "97.3 → 94.6", "home": "87.1 → 65.6"}
CORPUS_NAMES = ["restaurants", "snips", "home", "coffee", "earnings"]
OUT_OF_SCOPE_TEXTS_PER_CORPUS = 300
FALLBACK_THRESHOLD, AMBIGUITY_THRESHOLD = 0.3, 0.1  # FallbackClassifier's defaults
COMMAND = "python benchmarks/intents.py CORPORA"


def load_or_train_classifier(corpus_directory, logs, model_directory):
    """Return the classifier and its training CPU seconds. Both are cached, because repair does not affect them."""
    if not (timing_path := model_directory / "seconds.json").exists():
        start = time.process_time()
        classifier = IntentClassifier.train(corpus_directory / "nlu.yml", logs)
        seconds = time.process_time() - start
        classifier.save(model_directory)
        timing_path.write_text(json.dumps(seconds))
    return IntentClassifier.load(model_directory), json.loads(timing_path.read_text())


def classify_transcripts(classifier, repairer, transcripts):
    """Return the intent of each transcript, and the classifier's CPU milliseconds for each."""
    intents, latencies_ms = [], []
    for transcript in transcripts:
        repaired = repairer.repair(transcript).text if repairer else None
        start = time.process_time()
        intents.append(classifier.classify(transcript, repaired))
        latencies_ms.append(1000 * (time.process_time() - start))
    return intents, latencies_ms


def score_intents(rows, intents):
    """Return the accuracy as a percentage, and whether each of `intents` is correct."""
    predictions = [Prediction(row.transcript.text, intent.name) for row, intent in zip(rows, intents, strict=True)]
    counts = [compute_metric_counts(row, prediction, ()) for row, prediction in zip(rows, predictions, strict=True)]
    return score_predictions(rows, predictions)["intent"], np.array([count["intent"][0] for count in counts], bool)


def compute_calibration_error(intents, is_correct):
    """Return the expected calibration error, over ten bins of equal width."""
    confidences = np.array([intent.confidence for intent in intents])
    bin_indexes = np.minimum(confidences * 10, 9).astype(int)
    return np.abs(np.bincount(bin_indexes, confidences - is_correct)).sum() / len(is_correct)


def triggers_fallback(intent):
    return intent.confidence < FALLBACK_THRESHOLD or intent.confidence - intent.ranking[1][1] < AMBIGUITY_THRESHOLD


def compute_rejection_rate(classifier, rows):
    """Return the fraction of another corpus's distinct texts that trigger the fallback, or coffee's intent `other`."""
    texts = list(dict.fromkeys(row.reference or row.transcript.text for row in rows))[:OUT_OF_SCOPE_TEXTS_PER_CORPUS]
    intents = map(classifier.classify, texts)
    return statistics.mean(triggers_fallback(intent) or intent.name == "other" for intent in intents)


def format_percentage(fraction):
    return f"{100 * fraction:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/intents"), help="the cache of trained classifiers")
    parser.add_argument("--no-repair", action="store_true", help="measure the classifier alone")
    arguments = parser.parse_args()
    rows_by_corpus = {name: list(read_rows(arguments.corpora / name / "dev.jsonl")) for name in CORPUS_NAMES}
    accuracy_table, calibration_table, rejection_table = [], [], []
    for name, uses_logs in CONDITIONS:
        corpus_directory, rows = arguments.corpora / name, rows_by_corpus[name]
        label, logs = (f"{name} with logs", [corpus_directory / "logs.jsonl"]) if uses_logs else (name, [])
        classifier, seconds = load_or_train_classifier(corpus_directory, logs, arguments.work / label.replace(" ", "-"))
        classifier.warm_up()
        repairer = None if arguments.no_repair else Repairer.train(corpus_directory / "nlu.yml", logs=logs)
        # A reference is passed as an error-free recognizer's output would be: with the prompt, and no N-best list.
        references = [
            replace(row.transcript, text=row.reference, alternatives=(), environment=Environment())
            for row in rows
            if row.reference
        ]
        accuracies, calibration_errors = [], []
        for transcripts in filter(None, (references, [row.transcript for row in rows])):
            intents, latencies_ms = classify_transcripts(classifier, repairer, transcripts)
            accuracy, is_correct = score_intents(rows, intents)
            accuracies.append(f"{accuracy:.1f}")
            calibration_errors.append(format_percentage(compute_calibration_error(intents, is_correct)))
        latency = f"{statistics.median(latencies_ms):.1f} / {np.percentile(latencies_ms, 99):.1f}"
        accuracy_table.append([label, " → ".join(accuracies), LINEAR_BASELINES.get(name), round(seconds), latency])
        is_fallback = np.array([triggers_fallback(intent) for intent in intents])
        fallback_rates = [
            format_percentage(is_fallback[mask].mean()) if mask.any() else None for mask in (is_correct, ~is_correct)
        ]
        calibration_table.append([label, " → ".join(calibration_errors), *fallback_rates])
        rejection_rates = [
            None if other_name == name else format_percentage(compute_rejection_rate(classifier, other_rows))
            for other_name, other_rows in rows_by_corpus.items()
        ]
        rejection_table.append([label, *rejection_rates])
    command = COMMAND + " --no-repair" * arguments.no_repair
    header = ["Bot", "Accuracy, reference → hypothesis", "Linear", "Training, CPU s", "Classifying p50 / p99, CPU ms"]
    write_table("intents", command, header, accuracy_table)
    header = ["Bot", "Calibration error, reference → hypothesis", "Fallback rate, correct", "Fallback rate, incorrect"]
    write_table("intent-calibration", command, header, calibration_table)
    write_table("out-of-scope", command, ["Bot", *CORPUS_NAMES], rejection_table)


if __name__ == "__main__":
    main()
