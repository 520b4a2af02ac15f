"""Compares config.yml with Rasa's default pipeline, in Rasa on one core: accuracy, training time and parse latency.

Each pipeline is trained once for each corpus, by `rasa train nlu`. The default pipeline takes many minutes to train,
so its models are cached in --work.
"""

import argparse
import asyncio
import json
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path

import yaml
from processes import measure_process
from tables import write_table

from reheard import Environment
from reheard.evaluation.metrics import Prediction, score_predictions
from reheard.io.utterances import read_rows

CONFIG_PATH = Path(__file__).resolve().parents[1] / "config.yml"
COMMAND = "python benchmarks/pipeline.py CORPORA"
CORPUS_NAMES = ("coffee", "restaurants", "snips", "home", "house")
BASELINE = "Stock"
BATCH_SIZE = 50  # messages between switches of pipeline. With 1, every parse would start with cold CPU caches.
# Rasa's training cache would skip the work that is being timed.
RASA_ENVIRONMENT = {"RASA_MAX_CACHE_SIZE": "0", "RASA_TELEMETRY_ENABLED": "false", "TF_CPP_MIN_LOG_LEVEL": "3"}


@dataclass(frozen=True)
class PipelineResult:
    """One pipeline's measurements on one corpus. `reference_scores` is empty if the corpus has no references."""

    hypothesis_scores: dict[str, float]
    reference_scores: dict[str, float]
    training_cpu_s: float
    training_peak_mb: float
    parse_p50_ms: float
    parse_p99_ms: float


def build_config(base_config, overrides):
    """Return an NLU config with the pipeline of `base_config`, updated with `overrides` (component name -> options).

    The fallback classifier would replace the intent that is scored, and the corpora have no retrieval intents, so
    FallbackClassifier and ResponseSelector are removed.
    """
    pipeline = [
        component | overrides.get(component["name"], {})
        for component in base_config["pipeline"]
        if component["name"] not in ("FallbackClassifier", "ResponseSelector")
    ]
    return {"recipe": "default.v1", "assistant_id": "benchmark", "language": "en", "pipeline": pipeline}


def build_baseline_config():
    """Return the installed Rasa's default pipeline, seeded, with lookup tables that match in any case."""
    default_config = resources.files("rasa") / "engine/recipes/config_files/default_config.yml"
    overrides = {"RegexFeaturizer": {"case_sensitive": False}, "DIETClassifier": {"random_seed": 1}}
    return build_config(yaml.safe_load(default_config.read_text()), overrides)


def build_reheard_config(corpus_directory, use_logs):
    """Return the pipeline of config.yml with the files of `corpus_directory`, and with its logs if `use_logs`."""
    ontology, sentences, logs = (
        [str(corpus_directory / name)] if (corpus_directory / name).exists() else []
        for name in ("ontology.yml", "sentences.txt", "logs.jsonl")
    )
    log_options = {"logs": logs if use_logs else []}
    overrides = {
        "reheard_rasa.Repairer": {"ontology": ontology, "sentences": sentences, **log_options},
        "reheard_rasa.PhoneticIntentClassifier": log_options,
    }
    return build_config(yaml.safe_load(CONFIG_PATH.read_text()), overrides)


def train_pipeline(config, nlu_path, output_directory):
    """Write model.tar.gz and training.json to `output_directory`. The CPU time includes Rasa's start-up."""
    output_directory.mkdir(parents=True, exist_ok=True)
    (output_directory / "config.yml").write_text(json.dumps(config))
    arguments = "train", "nlu", "-c", "config.yml", "-u", nlu_path, "--out", ".", "--fixed-model-name", "model"
    usage = measure_process(sys.executable, "-m", "rasa", *arguments, cwd=output_directory)
    (output_directory / "training.json").write_text(json.dumps({"cpu_s": usage.cpu_s, "peak_mb": usage.peak_mb}))


def train_pipelines(corpus_directory, cache_directory, temporary_directory):
    """Train each pipeline on `corpus_directory`, and return its model directory by pipeline name."""
    nlu_path, directories = corpus_directory / "nlu.yml", {BASELINE: cache_directory / corpus_directory.name}
    if not (directories[BASELINE] / "training.json").exists():
        train_pipeline(build_baseline_config(), nlu_path, directories[BASELINE])
    for name, use_logs in (("reheard", False), ("reheard with logs", True)):
        if not use_logs or (corpus_directory / "logs.jsonl").exists():
            directories[name] = temporary_directory / corpus_directory.name / name
            train_pipeline(build_reheard_config(corpus_directory, use_logs), nlu_path, directories[name])
    return directories


async def parse_transcript(agent, transcript):
    """Send `transcript` to `agent` with its dialogue context. Return the prediction and the latency in ms."""
    from rasa.core.channels import UserMessage
    from rasa.shared.core.events import BotUttered, SlotSet
    from rasa.shared.core.slots import AnySlot
    from rasa.shared.core.trackers import DialogueStateTracker

    tracker = DialogueStateTracker("benchmark", [AnySlot("requested_slot", mappings=[])])
    tracker.update(BotUttered(transcript.prompt))
    tracker.update(SlotSet("requested_slot", transcript.requested_slot))
    message = UserMessage(transcript.text, metadata={"asr": transcript.to_asr_metadata()})
    start_s = time.perf_counter()
    parse_data = await agent.processor.parse_message(message, tracker)
    latency_ms = 1000 * (time.perf_counter() - start_s)
    text = parse_data["repair"]["text"] if "repair" in parse_data else parse_data["text"]
    entities = tuple((entity["entity"], str(entity["value"])) for entity in parse_data["entities"])
    return Prediction(text, parse_data["intent"]["name"], entities), latency_ms


async def measure_pipelines(model_directories, rows):
    """Return a `PipelineResult` on `rows` for each of `model_directories`.

    The pipelines alternate in batches, so that variation in the machine's load affects them equally.
    """
    from rasa.core.agent import Agent
    from rasa.utils.log_utils import configure_structlog

    configure_structlog()  # otherwise Rasa prints every parse
    agents = {name: Agent.load(directory / "model.tar.gz") for name, directory in model_directories.items()}
    inputs = {"hypothesis": [row.transcript for row in rows]}
    if all(row.reference is not None for row in rows):
        inputs["reference"] = [
            replace(row.transcript, text=row.reference, alternatives=(), environment=Environment(), hints=())
            for row in rows
        ]
    predictions, latencies_ms = defaultdict(list), defaultdict(list)
    for input_kind, transcripts in inputs.items():
        for start in range(0, len(rows), BATCH_SIZE):
            for name, agent in agents.items():
                for transcript in transcripts[start : start + BATCH_SIZE]:
                    prediction, latency_ms = await parse_transcript(agent, transcript)
                    predictions[name, input_kind].append(prediction)
                    latencies_ms[name].append(latency_ms)
    results = {}
    for name, directory in model_directories.items():
        scores = {input_kind: score_predictions(rows, predictions[name, input_kind]) for input_kind in inputs}
        training = json.loads((directory / "training.json").read_text())
        results[name] = PipelineResult(
            hypothesis_scores=scores["hypothesis"],
            reference_scores=scores.get("reference", {}),
            training_cpu_s=training["cpu_s"],
            training_peak_mb=training["peak_mb"],
            parse_p50_ms=statistics.median(latencies_ms[name]),
            parse_p99_ms=statistics.quantiles(latencies_ms[name], n=100)[98],
        )
    return results


def format_accuracy_cells(result, baseline):
    """Return the accuracy table's cells for `result`, with the fraction of the loss of `baseline` that it recovers."""
    scores, recovered = result.hypothesis_scores, None
    if result.reference_scores and result is not baseline:
        baseline_accuracy = baseline.hypothesis_scores["intent"]
        if baseline_loss := baseline.reference_scores["intent"] - baseline_accuracy:
            recovered = f"{(scores['intent'] - baseline_accuracy) / baseline_loss:.0%}"
    reference_accuracy = result.reference_scores.get("intent")
    return scores["intent"], reference_accuracy, recovered, scores.get("entity_f1"), scores.get("accepted")


def format_speed_cells(result, baseline):
    """Return the speed table's cells for `result`, with its speed-up over `baseline`."""

    def format_time(value, baseline_value, decimals):
        return f"{value:.{decimals}f}" + ("" if result is baseline else f" ({baseline_value / value:.1f}x)")

    return (
        format_time(result.training_cpu_s, baseline.training_cpu_s, 0),
        f"{result.training_peak_mb:.0f}",
        format_time(result.parse_p50_ms, baseline.parse_p50_ms, 1),
        format_time(result.parse_p99_ms, baseline.parse_p99_ms, 1),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the directory of the corpora")
    parser.add_argument("--work", type=Path, default=Path(".tools/stock"), help="caches the default pipeline's models")
    parser.add_argument("--only", nargs="+", metavar="CORPUS", help="print these corpora's rows, and write no table")
    arguments = parser.parse_args()
    corpora_directory = arguments.corpora.resolve()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.update(RASA_ENVIRONMENT)
    accuracy_rows, speed_rows = [], []
    with tempfile.TemporaryDirectory() as temporary_directory:
        # Train everything before any model is loaded: see `measure_process`.
        directories_by_corpus = {
            name: train_pipelines(corpora_directory / name, arguments.work.resolve(), Path(temporary_directory))
            for name in arguments.only or CORPUS_NAMES
        }
        for corpus_name, model_directories in directories_by_corpus.items():
            rows = list(read_rows(corpora_directory / corpus_name / "dev.jsonl"))
            results = asyncio.run(measure_pipelines(model_directories, rows))
            for name, result in results.items():
                if "intent" in result.hypothesis_scores:  # house has no intent labels
                    accuracy_rows.append((corpus_name, name, *format_accuracy_cells(result, results[BASELINE])))
                speed_rows.append((corpus_name, name, *format_speed_cells(result, results[BASELINE])))
                print(speed_rows[-1], result.hypothesis_scores, flush=True)
    if not arguments.only:
        header = ["Corpus", "Pipeline", "Intent, heard", "Intent, typed", "Recovered", "Entity F1, heard", "Accepted"]
        write_table("pipeline-accuracy", COMMAND, header, accuracy_rows)
        header = ["Corpus", "Pipeline", "Training, CPU s", "Peak MB", "Parse p50, ms", "Parse p99, ms"]
        write_table("pipeline-speed", COMMAND, header, speed_rows)


if __name__ == "__main__":
    main()
