"""Train the synthetic bot in bot/ with the installed reheard, and store it with its results in format-N-rasa/.

Run `python tests/stored/write_fixture.py` once for each new format version. To keep the archive small, the networks
are narrow and the encoder's files are omitted. encoder.json records their keys, and `restore_encoder` reinserts them.
"""

import asyncio
import contextlib
import io
import itertools
import json
import os
import shutil
import tarfile
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy
from huggingface_hub import hf_hub_download

from reheard import Model, Transcript, storage

STORED_DIRECTORY = Path(__file__).resolve().parent
ENCODER = {"repo_id": "Xenova/all-MiniLM-L6-v2", "revision": "751bff37182d3f1213fa05d7196b954e230abad9"}
ENCODER_FILE_NAMES = ("onnx/model_quantized.onnx", "tokenizer.json")
CLASSIFIER_ARRAYS_NAME = "classifier.safetensors"
MAX_ARCHIVE_BYTES = 2_000_000


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def write_json_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def run_model(model, row):
    """Return the JSON result of `model` for the input `row`."""
    return model.understand(Transcript.from_json(row["heard"], row, row.get("spoken", True))).to_json()


def run_agent(agent, row, sender_id):
    """Return the parse result and the responses of the Rasa `agent` for `row`, in a new conversation `sender_id`."""
    from rasa.core.channels import UserMessage
    from rasa.shared.core.events import BotUttered, SlotSet
    from rasa.shared.core.slots import AnySlot
    from rasa.shared.core.trackers import DialogueStateTracker

    context = [SlotSet("requested_slot", row.get("requested_slot")), BotUttered(row.get("prompt"))]
    tracker = DialogueStateTracker.from_events(sender_id, context, [AnySlot("requested_slot", mappings=[])])
    message = UserMessage(row["heard"], sender_id=sender_id, metadata={"asr": row.get("spoken", True) and row})
    message.parse_data = asyncio.run(agent.processor.parse_message(message, tracker))
    result = {key: message.parse_data[key] for key in ("text", "repair", "entities", "intent")}
    return result | {"responses": [response["text"] for response in asyncio.run(agent.handle_message(message))]}


def restore_encoder(fixture_directory, output_directory):
    """Copy a fixture's model to `output_directory` with the encoder under its original keys, and return the path."""
    encoder = json.loads((fixture_directory / "encoder.json").read_text(encoding="utf-8"))
    encoder_arrays = {key: _read_encoder_file(name, encoder["source"]) for key, name in encoder["files"].items()}
    (source,) = fixture_directory.glob("model.*")
    _copy_model(source, output_directory / source.name, lambda arrays: arrays | encoder_arrays)
    return output_directory / source.name


def _read_encoder_file(name, source):
    return np.fromfile(hf_hub_download(filename=name, **source), np.uint8)


def _copy_model(source, destination, transform):
    """Copy a model file or a Rasa archive, and apply `transform` to the classifier's arrays.

    This bypasses `reheard.storage`, which would migrate the model to the current format.
    """
    if source.suffix == ".reheard":
        destination.write_bytes(_transform_zip(source.read_bytes(), transform))
        return
    with tarfile.open(source) as original, tarfile.open(destination, "w:gz", compresslevel=1) as copy:
        for member in original:
            content = original.extractfile(member).read() if member.isfile() else b""
            if member.name.endswith(".reheard"):
                content = _transform_zip(content, transform)
            member.size, member.pax_headers = len(content), {}
            copy.addfile(member, io.BytesIO(content))


def _transform_zip(content, transform):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as original, zipfile.ZipFile(output, "w") as copy:
        for member in original.infolist():
            data = original.read(member)
            if member.filename == CLASSIFIER_ARRAYS_NAME:
                data = safetensors.numpy.save(transform(safetensors.numpy.load(data)))
            copy.writestr(member, data)
    return output.getvalue()


def _remove_encoder(source, destination):
    """Copy the model without the encoder's files, and return their file names by array key."""
    encoder_files = {name: _read_encoder_file(name, ENCODER) for name in ENCODER_FILE_NAMES}
    names_by_key = {}

    def filter_arrays(arrays):
        for key, name in itertools.product(arrays, encoder_files):
            if np.array_equal(arrays[key], encoder_files[name]):
                names_by_key[key] = name
        return {key: array for key, array in arrays.items() if key not in names_by_key}

    _copy_model(source, destination, filter_arrays)
    assert sorted(names_by_key.values()) == sorted(ENCODER_FILE_NAMES), "ENCODER is not the classifier's encoder"
    return names_by_key


def _generate_logs():
    """Yield synthetic logs with recurring errors, and with enough prompts to train the dialogue channel."""
    errors = {"wisteria": "mysterious", "clematis": "clem artist", "lavender": "lavender", "salvia": "salvia"}
    templates = [
        ("Which plant would you like?", "order", "do you sell {}"),
        ("Which plant would you like?", "order", "I want {} please"),
        ("What is the problem?", "ask_care", "my {} is wilting"),
        ("Shall I place the order?", "affirm", "yes the {}"),
        ("Shall I place the order?", "deny", "no not the {}"),
    ]
    for _, (prompt, intent, template), (reference, hypothesis) in itertools.product(
        range(11), templates, errors.items()
    ):
        texts = {"heard": template.format(hypothesis), "said": template.format(reference)}
        alternatives = [{"text": texts["heard"], "score": -1.0}, {"text": texts["said"], "score": -2.0}]
        yield texts | {"alternatives": alternatives, "intent": intent, "prompt": prompt}


def _reduce_network_size():
    """Patch the default preset in place. Its sizes are not public options, so their names depend on the release."""
    if storage.FORMAT_VERSION == 1:
        from reheard.intent.options import RECIPES

        config = RECIPES["default"]
        phonemes, words = replace(config.phonemes, kernels=32), replace(config.words, kernels=16)
        RECIPES["default"] = replace(config, members=2, phonemes=phonemes, words=words)
        return
    from reheard.intent.training.config import DEFAULT_CONFIG

    object.__setattr__(DEFAULT_CONFIG, "member_count", 2)
    object.__setattr__(DEFAULT_CONFIG.phoneme_cnn, "kernels_per_width", 32)
    object.__setattr__(DEFAULT_CONFIG.word_cnn, "kernels_per_width", 16)


def main():
    os.environ.update(RASA_TELEMETRY_ENABLED="false", RASA_MAX_CACHE_SIZE="0")
    from rasa import model_training
    from rasa.core.agent import Agent

    _reduce_network_size()
    fixture_directory = STORED_DIRECTORY / f"format-{storage.FORMAT_VERSION}-rasa"
    fixture_directory.mkdir()  # fails for an existing fixture, which must never be rebuilt
    with tempfile.TemporaryDirectory() as bot_directory, contextlib.ExitStack() as stack:
        shutil.copytree(STORED_DIRECTORY / "bot", bot_directory, dirs_exist_ok=True)
        stack.callback(os.chdir, Path.cwd())
        os.chdir(bot_directory)  # the paths in config.yml are relative
        write_json_lines(Path("logs.jsonl"), _generate_logs())
        archive = Path(model_training.train("domain.yml", "config.yml", ["nlu.yml", "rules.yml"]).model)
        model, agent = Model.load(archive), Agent.load(archive)
        results = [
            {"input": row, "model": run_model(model, row), "rasa": run_agent(agent, row, str(index))}
            for index, row in enumerate(read_json_lines(Path("inputs.jsonl")))
        ]
        encoder_files = _remove_encoder(archive, fixture_directory / "model.tar.gz")
    assert (fixture_directory / "model.tar.gz").stat().st_size < MAX_ARCHIVE_BYTES, "the networks were not reduced"
    write_json_lines(fixture_directory / "results.jsonl", results)
    write_json_lines(fixture_directory / "encoder.json", [{"source": ENCODER, "files": encoder_files}])


if __name__ == "__main__":
    main()
