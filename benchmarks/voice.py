"""Accuracy, latency and streams per core of `reheard listen` on the coffee recordings, for each local recognizer.

Transcripts are cached in --work, keyed by the hints. Clear that directory after changing the listening code.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from tables import write_table

from reheard import Model, Transcript
from reheard.audio import SAMPLE_RATE
from reheard.audio.augmentation import add_noise, simulate_telephone
from reheard.audio.environment import estimate_environment_from_frames
from reheard.audio.files import read_audio
from reheard.audio.foreground_vad import classify_frames
from reheard.audio.pcm import to_wav
from reheard.audio.vad import FRAME_SAMPLES, split_frames
from reheard.evaluation.metrics import Prediction, score_predictions
from reheard.integrations.rasa.rest_client import Conversation
from reheard.io.utterances import read_rows
from reheard.listening import Listener
from reheard.recognizers import load_recognizer

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "demo"))
from bot import QUIET_ENVIRONMENT, run_rasa_server  # noqa: E402

RECOGNIZERS = ("whisper", "vosk")
COMMAND = "python benchmarks/voice.py CORPORA"
BLOCK_SAMPLES = SAMPLE_RATE // 50  # 20 ms
CONDITIONS = ("kitchen", "telephone")


def write_recordings(rows_path, noise_path, work_directory):
    """Mix each row's recording with the noise, at its `noise_offset` and SNR, and write it once per condition."""
    kitchen_directory, telephone_directory = (work_directory / condition for condition in CONDITIONS)
    if telephone_directory.exists():
        return
    staging_directory = work_directory / "staging"  # renamed last, so that an interrupted run is repeated
    for directory in (kitchen_directory, staging_directory):
        directory.mkdir(exist_ok=True)
    noise = read_audio(noise_path)
    for row in map(json.loads, rows_path.read_text(encoding="utf-8").splitlines()):
        speech = read_audio(rows_path.parent / row["audio"])
        mixture_path = kitchen_directory / f"{row['id']}.wav"
        mixture_path.write_bytes(to_wav(add_noise(speech, noise[row["noise_offset"] :], row["environment"]["snr_db"])))
        (staging_directory / mixture_path.name).write_bytes(to_wav(simulate_telephone(read_audio(mixture_path))))
    staging_directory.rename(telephone_directory)


def train_bot(nlu_path, work_directory, rows):
    """Train the recommended pipeline with one response per intent, and return the path of the Rasa model."""
    intents = ["orderDrink", "other"]
    entity_types = sorted({entity_type for row in rows for entity_type, _ in row.entities})
    responses = {f"utter_{intent}": [{"text": "All right."}] for intent in intents}
    rules = [{"rule": intent, "steps": [{"intent": intent}, {"action": f"utter_{intent}"}]} for intent in intents]
    domain = {"intents": intents, "entities": [*entity_types, "doubt"], "responses": responses}
    for name, content in (("domain", domain), ("rules", {"rules": rules})):
        (work_directory / f"{name}.yml").write_text(yaml.safe_dump({"version": "3.1", **content}))
    config = yaml.safe_load((ROOT / "config.yml").read_text())
    for component in config["pipeline"]:
        component.pop("ontology", None)
    (work_directory / "config.yml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "rasa", "train", "--data", nlu_path, "rules.yml", "--fixed-model-name", "coffee"]
    subprocess.run(command, cwd=work_directory, env=os.environ | QUIET_ENVIRONMENT, check=True)
    return work_directory / "models/coffee.tar.gz"


def transcribe_directory(recognizer_name, audio_directory, model_path=None, hints=()):
    """Run `reheard listen` on the files in `audio_directory`, and return the turns of each by its id."""
    hints_digest = hashlib.sha256(repr(hints).encode()).hexdigest()[:12]
    cache_name = f"{recognizer_name.replace(':', '-')}-{audio_directory.name}-{hints_digest}.jsonl"
    if not (cache_path := audio_directory.with_name(cache_name)).exists():
        command = [Path(sys.executable).with_name("reheard"), "listen", "--json", "--recognizer", recognizer_name]
        command += ["--model", model_path] if hints else []
        result = subprocess.run(command + sorted(audio_directory.iterdir()), stdout=subprocess.PIPE)
        if result.returncode:
            sys.exit(f"reheard listen exited with status {result.returncode}")
        cache_path.write_bytes(result.stdout)
    turns_by_id = {}
    for row in map(json.loads, cache_path.read_text(encoding="utf-8").splitlines()):
        turns_by_id.setdefault(row["id"], []).append(Transcript.from_json(row["heard"], row))
    return turns_by_id


def measure_accuracy(rows, turns_by_id, model, repair=True):
    """Score each recording by its first turn, which is the one that a bot would answer."""
    predictions = []
    for row in rows:
        first_turn = turns_by_id.get(row.id, [Transcript("")])[0]
        result = model.understand(first_turn if repair else Transcript(first_turn.text, spoken=False))
        predictions.append(Prediction.from_repair(result.repair, result.intent and result.intent.name))
    scores = score_predictions(rows, predictions)
    return f"{scores['accepted']:.1f} / {scores['understood']:.1f}"


def find_speech_end_s(clean_samples):
    """Return the end of the last frame within 25 dB of the peak, at most two frames after the detected speech."""
    last_index = np.flatnonzero([frame.is_foreground_speech for frame in classify_frames(clean_samples)])[-1]
    powers = split_frames(clean_samples)[: last_index + 3].var(axis=1)
    return (np.flatnonzero(powers > powers.max() / 316)[-1] + 1) * FRAME_SAMPLES / SAMPLE_RATE


def measure_streaming(recognizer, recordings, conversation):
    """Return the p50 and p95 latency in ms, and the streams per core, on a simulated real-time clock.

    A block is processed when it would have arrived, or when the previous block is done, whichever is later.
    """
    latencies_ms, cpu_start_s = [], time.process_time()
    for samples, speech_end_s in recordings:
        listener, clock_s, response_times_s = Listener(recognizer, conversation.get_biasing_phrases), 0.0, []
        for offset in range(0, len(samples), BLOCK_SAMPLES):
            start_time, clock_s = time.perf_counter(), max(clock_s, (offset + BLOCK_SAMPLES) / SAMPLE_RATE)
            for event in listener.push(samples[offset : offset + BLOCK_SAMPLES]):
                if isinstance(event, Transcript):
                    conversation.take_turn(event)
                    response_times_s.append(clock_s + time.perf_counter() - start_time)
            clock_s += time.perf_counter() - start_time
        listener.close()
        latencies_ms += [1000 * (time_s - speech_end_s) for time_s in response_times_s if time_s > speech_end_s][:1]
    audio_s = sum(len(samples) for samples, _ in recordings) / SAMPLE_RATE
    streams_per_core = audio_s / (time.process_time() - cpu_start_s)
    return [*np.percentile(latencies_ms, (50, 95)).round().astype(int), f"{streams_per_core:.0f}"]


def measure_overhead_ms(model, turns_by_id, recordings):
    """Return the p50 and p95 time per turn of environment estimation, repair and intent classification."""
    durations_ms = []
    for (transcript, *_), (samples, _) in zip(turns_by_id.values(), recordings, strict=False):
        frames = classify_frames(samples)
        start_time = time.perf_counter()
        estimate_environment_from_frames(frames)
        model.understand(transcript)
        durations_ms.append(1000 * (time.perf_counter() - start_time))
    return " / ".join(f"{value:.0f}" for value in np.percentile(durations_ms, (50, 95)))


def main(corpora_directory, work_directory, recognizer_names, timed_count):
    rows_path = corpora_directory / "coffee/dev.jsonl"
    rows = list(read_rows(rows_path))
    write_recordings(rows_path, corpora_directory / "noise/kitchen-picovoice.flac", work_directory)
    model = Model.load(model_path := train_bot(corpora_directory / "coffee/nlu.yml", work_directory, rows))
    model.warm_up()
    recordings = [
        (read_audio(work_directory / f"kitchen/{row.id}.wav"), find_speech_end_s(read_audio(row.audio)))
        for row in rows[:timed_count]
    ]
    accuracy_rows, speed_rows = [], []
    for name in recognizer_names:
        hints = () if name == "vosk" else model.repairer.get_biasing_phrases()
        unbiased_turns = transcribe_directory(name, work_directory / "kitchen")
        kitchen_turns, telephone_turns = (
            transcribe_directory(name, work_directory / condition, model_path, hints) for condition in CONDITIONS
        )
        overhead_ms = measure_overhead_ms(model, kitchen_turns, recordings)  # first, while the caches are cold
        accuracy_rows.append(
            [
                f"`{name}`",
                *(measure_accuracy(rows, turns, model, repair=False) for turns in (unbiased_turns, kitchen_turns)),
                *(measure_accuracy(rows, turns, model) for turns in (kitchen_turns, telephone_turns)),
                sum(len(kitchen_turns.get(row.id, ())) != 1 for row in rows),
            ]
        )
        with run_rasa_server(model_path) as server:
            conversation = Conversation(model, server.url)
            conversation.take_turn(Transcript("a coffee"))
            timings = measure_streaming(load_recognizer(name), recordings, conversation)
        speed_rows.append([f"`{name}`", *timings, overhead_ms])
    header = ["Accepted / understood, %", "Without reheard", "Hints only", "With reheard", "With reheard, telephone"]
    write_table("voice", COMMAND, [*header, "Recordings not heard as one turn"], accuracy_rows)
    header = ["Recognizer", "End of speech to answer, p50 ms", "p95 ms", "Live streams a core"]
    write_table("voice-speed", COMMAND, [*header, "Environment, repair and intent, p50 / p95 ms"], speed_rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a directory with coffee and noise")
    parser.add_argument("--work", type=Path, help="a directory that caches the recordings and transcripts")
    parser.add_argument("--recognizers", nargs="+", default=RECOGNIZERS)
    parser.add_argument("--timed", type=int, default=60, help="the number of recordings that are timed")
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # the recognizers read it when they load
    with tempfile.TemporaryDirectory() as temporary_directory:
        (directory := (arguments.work or Path(temporary_directory)).resolve()).mkdir(parents=True, exist_ok=True)
        main(arguments.corpora.resolve(), directory, arguments.recognizers, arguments.timed)
