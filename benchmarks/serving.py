"""Measures the example bot's memory over many turns, and its latency. Run `make demo` first to train the model.

Every message is unique (a simulated hypothesis, a pseudoword and a pseudoword hint), so an unbounded cache would grow.
Rasa's policy and tracker store dominate the time of a whole turn, so the long run uses the NLU pipeline alone.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil
from tables import write_table

from reheard.ontology import read_nlu
from reheard.simulator import Simulator

sys.path.append(str(Path(__file__).resolve().parents[1] / "demo"))
from bot import MODEL_PATH, QUIET_ENVIRONMENT, ROOT, run_rasa_server, run_redis

CHECKPOINT_FRACTIONS = (0.1, 0.25, 0.5, 0.75, 1)
TURNS_PER_CONVERSATION = 6


def generate_messages():
    """Yield `(text, metadata)` indefinitely."""
    rng, simulator = random.Random(0), Simulator(0)
    examples = read_nlu([ROOT / "data/nlu.yml"]).examples
    hypotheses = [simulator.simulate_hypothesis(example.text, snr_db=10) for example in examples for _ in range(10)]

    def generate_pseudoword():
        return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(4))

    while True:
        yield f"{rng.choice(hypotheses)} {generate_pseudoword()}", {"asr": {"hints": [generate_pseudoword()]}}


def measure_turns(send_message, turn_count, process):
    """Call `send_message(index, text, metadata)` `turn_count` times, and return the table cells for `process`.

    The cells are the turn count, the resident memory at each checkpoint, and a turn's CPU time and latency.
    """
    checkpoints = {round(turn_count * fraction) for fraction in CHECKPOINT_FRACTIONS}
    memory_mb, latencies_ms = [], [0.0] * turn_count
    start_cpu_s = sum(process.cpu_times()[:2])
    for index, (text, metadata) in enumerate(itertools.islice(generate_messages(), turn_count)):
        start_s = time.perf_counter()
        send_message(index, text, metadata)
        latencies_ms[index] = 1000 * (time.perf_counter() - start_s)
        if index + 1 in checkpoints:
            memory_mb.append(process.memory_info().rss // 2**20)
    cpu_ms = 1000 * (sum(process.cpu_times()[:2]) - start_cpu_s) / turn_count
    times_ms = cpu_ms, statistics.median(latencies_ms), statistics.quantiles(latencies_ms, n=100)[98]
    return f"{turn_count:,}", *memory_mb, *(f"{time_ms:.1f}" for time_ms in times_ms)


def measure_nlu_pipeline(model_path, turn_count):
    """Return the cells for `turn_count` parses by the Rasa model at `model_path`, in this process."""
    os.environ.update(QUIET_ENVIRONMENT)
    from rasa.core.agent import Agent
    from rasa.core.channels import UserMessage
    from rasa.utils.log_utils import configure_structlog

    configure_structlog()  # otherwise Rasa prints every parse
    processor, loop = Agent.load(model_path).processor, asyncio.new_event_loop()

    def send_message(index, text, metadata):
        loop.run_until_complete(processor.parse_message(UserMessage(text, metadata=metadata)))

    return measure_turns(send_message, turn_count, psutil.Process())


def measure_rest_channel(model_path, turn_count):
    """Return the cells for `turn_count` whole turns through a Rasa server with `model_path` and Redis stores."""
    with run_redis() as endpoints, tempfile.NamedTemporaryFile("w", suffix=".yml") as endpoints_file:
        print(json.dumps(endpoints), file=endpoints_file, flush=True)
        with (
            run_rasa_server(model_path, arguments=["--endpoints", endpoints_file.name]) as server,
            httpx.Client(trust_env=False) as client,
        ):

            def send_message(index, text, metadata):
                body = {"sender": index // TURNS_PER_CONVERSATION, "message": text, "metadata": metadata}
                if not client.post(f"{server.url}/webhooks/rest/webhook", json=body, timeout=60).json():
                    raise SystemExit(f"{server.log.read_text()}\nNo response to {text!r}")

            return measure_turns(send_message, turn_count, psutil.Process(server.process.pid))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=MODEL_PATH)
    parser.add_argument("--parses", type=int, default=100_000, help="messages through the NLU pipeline")
    parser.add_argument("--turns", type=int, default=3_000, help="whole turns through the REST channel")
    arguments = parser.parse_args()
    rows = [
        ("Whole turns: REST, with Redis", *measure_rest_channel(arguments.model, arguments.turns)),
        ("Rasa's NLU pipeline", *measure_nlu_pipeline(arguments.model, arguments.parses)),
    ]
    memory_titles = [f"MB at {fraction:.0%}" for fraction in CHECKPOINT_FRACTIONS]
    header = ["Through", "Turns", *memory_titles, "CPU ms", "p50, ms", "p99, ms"]
    write_table("serving", "python benchmarks/serving.py", header, rows)


if __name__ == "__main__":
    main()
