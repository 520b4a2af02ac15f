"""Measures start-up, and how time and memory grow with terms, examples, message size and rows, on synthetic data.

Each figure comes from a new process on one thread. Times are CPU times, which depend less on the machine's load.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from processes import measure_process
from tables import write_table

COMMAND = "python benchmarks/scale.py"
REHEARD_PATH = Path(sys.executable).with_name("reheard")
PREFIXES = ("", "please ", "can you ", "I would like to ", "could you please ", "I need you to ")
TEMPLATES = {"order": "order some {}", "price": "check the price of {}", "cancel": "cancel my order for {}"}
SUFFIXES = ("", " today", " for my mother", " before the weekend", " when you have a moment", " at the usual shop")
EXAMPLE_COUNT, TERM_COUNT = 100, 1000
BOT_SIZES = ((TERM_COUNT, EXAMPLE_COUNT), (TERM_COUNT, 1000), (10_000, EXAMPLE_COUNT), (100_000, EXAMPLE_COUNT))
# (characters, alternatives, hints)
MESSAGE_SIZES = ((50, 0, 0), (500, 0, 0), (5000, 0, 0), (50, 5, 500), (50, 50, 5000), (5000, 50, 5000))


def generate_terms(count, seed=0):
    """Return `count` distinct names of one or two pronounceable pseudowords."""
    rng, terms = random.Random(seed), {}

    def generate_word():
        return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(rng.randint(2, 4)))

    while len(terms) < count:
        terms[" ".join(generate_word() for _ in range(rng.randint(1, 2))).title()] = None
    return list(terms)


def generate_sentence(rng, term, intent=None):
    """Return a request for `term` with `intent`, or with a random intent."""
    template = TEMPLATES[intent or rng.choice(list(TEMPLATES))]
    return rng.choice(PREFIXES) + template.format(term) + rng.choice(SUFFIXES)


def generate_hypothesis(rng, terms):
    """Return a sentence with one of `terms`, in which one vowel is substituted."""
    term = rng.choice(terms).lower()
    return generate_sentence(rng, term[:3] + rng.choice("aeiou".replace(term[3], "")) + term[4:])


def train_model(work_directory, term_count, example_count):
    """Train a bot of the given size in `work_directory`. Return the model directory and the training's usage."""
    rng, terms = random.Random(0), generate_terms(term_count)
    terms_path, nlu_path = work_directory / "terms.csv", work_directory / "nlu.yml"
    terms_path.write_text("term,entity\n" + "".join(f"{term},product\n" for term in terms))
    blocks = []
    for index in range(example_count):
        intent = list(TEMPLATES)[index % len(TEMPLATES)]
        example = generate_sentence(rng, f"[{rng.choice(terms)}](product)", intent)
        blocks.append(f"- intent: {intent}\n  examples: |\n    - {example}\n")
    nlu_path.write_text("nlu:\n" + "".join(blocks))
    model_directory = work_directory / f"{term_count}-{example_count}"
    arguments = "--data", nlu_path, "--ontology", terms_path, "--out", model_directory
    return model_directory, measure_process(REHEARD_PATH, "train", *arguments)


def write_rows(work_directory, row_count, term_count=TERM_COUNT, character_count=0, alternative_count=0, hint_count=0):
    """Write rows.jsonl in `work_directory` and return its path. A `character_count` of 0 gives one sentence a row."""
    rng, terms = random.Random(1), generate_terms(term_count)
    with (path := work_directory / "rows.jsonl").open("w") as file:
        for index in range(row_count):
            sentences = [generate_hypothesis(rng, terms) for _ in range(1 + character_count // 20)]
            variants = [
                [generate_hypothesis(rng, terms) if rng.random() < 0.1 else sentence for sentence in sentences]
                for _ in range(alternative_count)
            ]
            hypothesis, *alternatives = (" ".join(entry)[: character_count or None] for entry in (sentences, *variants))
            hints = generate_terms(hint_count, seed=index + 1)
            row = {"heard": hypothesis, "said": hypothesis, "alternatives": alternatives, "hints": hints}
            print(json.dumps(row), file=file)
    return path


def write_trackers(work_directory, turn_count):
    """Write a Rasa export of `turn_count` turns, five a conversation, in `work_directory` and return its path."""
    rng, terms = random.Random(3), generate_terms(TERM_COUNT)
    events = [
        {"event": "user", "text": generate_hypothesis(rng, terms), "metadata": {"asr": {}}} for _ in range(turn_count)
    ]
    trackers = [{"sender_id": str(start), "events": events[start : start + 5]} for start in range(0, turn_count, 5)]
    (path := work_directory / "trackers.json").write_text(json.dumps(trackers))
    return path


def write_recording(work_directory, turn_count):
    """Write a WAV file of `turn_count` synthesized turns in `work_directory` and return its path."""
    from reheard.audio import SAMPLE_RATE
    from reheard.audio.pcm import to_wav
    from reheard.tts.engines import synthesize_speech

    rng = random.Random(4)
    sentences = [generate_sentence(rng, "tomatoes") for _ in range(turn_count)]
    clips = [np.pad(synthesize_speech(sentence, "flite:slt"), SAMPLE_RATE // 2) for sentence in sentences]
    (path := work_directory / "call.wav").write_bytes(to_wav(np.concatenate(clips)))
    return path


def generate_commands(work_directory, small_model, large_model):
    """Yield the title and the arguments of each `reheard` command, on a small input and on one ten times the size.

    Input files are overwritten, so run each command before requesting the next.
    """
    text, model_option = generate_hypothesis(random.Random(2), generate_terms(TERM_COUNT)), ("--model", small_model)
    yield "`reheard --help`", ["--help"]
    yield "`reheard repair TEXT`", ["repair", *model_option, text]
    yield "`reheard repair TEXT`, 100,000 terms", ["repair", "--model", large_model, text]
    for count in (200, 2000):
        options = "--rows", write_rows(work_directory, count)
        yield f"`reheard repair --rows`, {count:,} rows", ["repair", *model_option, *options]
    for count in (200, 2000):
        options = write_rows(work_directory, count), "--report", work_directory / "report.html"
        yield f"`reheard evaluate --report`, {count:,} rows", ["evaluate", *model_option, *options]
    for count in (2000, 20_000):
        (sheet_path := work_directory / "review.csv").unlink(missing_ok=True)
        options = write_trackers(work_directory, count), "--out", sheet_path
        yield f"`reheard review`, {count:,} turns", ["review", *model_option, *options]
    for count in (100, 1000):
        options = (
            "--data",
            work_directory / "nlu.yml",
            "--out",
            work_directory / f"audit-{count}",
            "--utterances",
            count,
        )
        yield f"`reheard audit --quick`, {count:,} utterances", ["audit", "--quick", *model_option, *options]
    for count in (2, 20):
        options = "--recognizer", "vosk", write_recording(work_directory, count)
        yield f"`reheard listen`, Vosk, {count} turns", ["listen", *model_option, *options]


def print_repair_times(model_directory, rows_path):
    """Print the seconds to load and warm up `model_directory`, and the median ms to repair a row of `rows_path`."""
    from reheard import Repairer
    from reheard.io.utterances import read_rows

    start_s = time.process_time()
    repairer = Repairer.load(model_directory)
    repairer.warm_up()
    load_s, durations_s = time.process_time() - start_s, []
    for row in read_rows(rows_path):
        start_s = time.process_time()
        repairer.repair(row.transcript)
        durations_s.append(time.process_time() - start_s)
    print(round(load_s, 1), round(1000 * statistics.median(durations_s), 1))


def measure_repairs(model_directory, rows_path):
    """Run `print_repair_times` in a child process. Return its two figures and its peak memory in MB."""
    usage = measure_process(sys.executable, __file__, "--time-repairs", model_directory, rows_path)
    return *usage.output.split(), usage.peak_mb


def write_tables(work_directory):
    """Run the benchmarks with their files in `work_directory`, and write the three tables."""
    rows, models = [], []
    for term_count, example_count in BOT_SIZES:
        model_directory, training = train_model(work_directory, term_count, example_count)
        models.append(model_directory)
        serving_cells = measure_repairs(model_directory, write_rows(work_directory, 200, term_count))
        rows.append((f"{term_count:,}", f"{example_count:,}", round(training.cpu_s), training.peak_mb, *serving_cells))
    header = ["Terms", "Examples", "Training, s", "Training peak, MB"]
    write_table("scale-bots", COMMAND, [*header, "Load and warm-up, s", "Repair, ms", "Serving peak, MB"], rows)

    rows = []
    for sizes in MESSAGE_SIZES:
        rows_path = write_rows(work_directory, 3 if max(sizes) > 500 else 20, TERM_COUNT, *sizes)
        _, repair_ms, peak_mb = measure_repairs(models[0], rows_path)
        rows.append((*(f"{size:,}" for size in sizes), repair_ms, peak_mb))
    write_table("scale-messages", COMMAND, ["Characters", "Alternatives", "New hints", "Repair, ms", "Peak, MB"], rows)

    rows = []
    for title, arguments in generate_commands(work_directory, models[0], models[-1]):
        usage = measure_process(REHEARD_PATH, *arguments)
        rows.append((title, f"{usage.cpu_s:.2f}", usage.peak_mb))
    write_table("scale-commands", COMMAND, ["Cold start", "CPU, s", "Peak, MB"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="a directory in which to keep the models")
    parser.add_argument("--time-repairs", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.time_repairs:
        print_repair_times(*arguments.time_repairs)
        return
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # inherited by the measured processes
    with tempfile.TemporaryDirectory() as temporary_directory:
        (work_directory := arguments.work or Path(temporary_directory)).mkdir(parents=True, exist_ok=True)
        write_tables(work_directory)


if __name__ == "__main__":
    main()
