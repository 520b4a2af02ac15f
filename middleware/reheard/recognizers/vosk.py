"""Vosk: a small local streaming recognizer with low latency."""

import json
import logging
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from reheard.audio import SAMPLE_RATE, Samples
from reheard.audio.pcm import to_pcm16
from reheard.errors import ReheardError, import_optional_dependency
from reheard.recognizers.model_cache import ensure_cached_model
from reheard.recognizers.protocol import Recognizer, Stream
from reheard.recognizers.segments import join_segments
from reheard.transcript import Alternative, Transcript

DEFAULT_MODEL = "vosk-model-small-en-us-0.15"
_NBEST_SIZE = 10

logger = logging.getLogger(__name__)


class Vosk(Recognizer):
    """Runs `model`: a model directory, or the name of a published Vosk model, which is downloaded on first use."""

    min_silence_ms = 480
    interim_lag_ms = 320

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self._vosk = import_optional_dependency("vosk", "vosk")
        self._vosk.SetLogLevel(-1)
        model_directory = find_model(model) or ensure_cached_model(model, partial(_download_model, model))
        try:
            self._model = self._vosk.Model(str(model_directory))
        except Exception as error:  # Vosk raises a bare Exception
            raise ReheardError(f"{model_directory}: not a Vosk model") from error

    def start(self, hints: Sequence[str] = ()) -> Stream:
        # `hints` is ignored: Vosk supports only a closed grammar, onto which it would force all other speech.
        decoder = self._vosk.KaldiRecognizer(self._model, SAMPLE_RATE)
        decoder.SetMaxAlternatives(_NBEST_SIZE)
        return _VoskStream(decoder)


class _VoskStream(Stream):
    def __init__(self, decoder: Any) -> None:
        self._decoder = decoder
        self._segments: list[list[Alternative]] = []  # Vosk's own endpointer ends a segment at each pause

    def push(self, samples: Samples) -> None:
        if self._decoder.AcceptWaveform(to_pcm16(samples)):
            self._append_segment(self._decoder.Result())

    def interim(self) -> str:
        partial_text = json.loads(self._decoder.PartialResult()).get("partial", "")
        return " ".join(filter(None, [*(nbest[0].text for nbest in self._segments), partial_text]))

    def finish(self) -> Transcript:
        self._append_segment(self._decoder.FinalResult())
        return join_segments(self._segments)

    def _append_segment(self, result_json: str) -> None:
        if nbest := json.loads(result_json).get("alternatives"):
            self._segments.append([Alternative(entry["text"].strip(), entry["confidence"]) for entry in nbest])


def find_model(model: str = DEFAULT_MODEL) -> Path | None:
    """Return the directory `model`, relative to the working directory or to Vosk's search path, or None."""
    search_path = [".", *filter(None, import_optional_dependency("vosk", "vosk").MODEL_DIRS)]
    return next((Path(directory, model) for directory in search_path if Path(directory, model).is_dir()), None)


def _download_model(name: str, output_directory: Path) -> None:
    """Replace Vosk's downloader, which leaves a partial model when interrupted, and exits on an unknown name."""
    if not name.startswith("vosk-model-") or "/" in name:
        raise ReheardError(f"{name}: no such directory")
    httpx = import_optional_dependency("httpx", "vosk")
    url = f"{import_optional_dependency('vosk', 'vosk').MODEL_PRE_URL}{name}.zip"
    logger.warning("Downloading %s (first use only).", url)
    with tempfile.TemporaryDirectory(dir=output_directory.parent) as temporary_directory:
        archive_path = Path(temporary_directory, "model.zip")
        try:
            with (
                httpx.stream("GET", url, follow_redirects=True, timeout=30) as response,
                archive_path.open("wb") as file,
            ):
                file.writelines(response.raise_for_status().iter_bytes())
            shutil.unpack_archive(archive_path, temporary_directory)
            Path(temporary_directory, name).rename(output_directory)
        except (httpx.HTTPError, OSError, zipfile.BadZipFile) as error:
            cause = str(error).partition("\n")[0]
            raise ReheardError(f"Cannot download {url} ({cause}). Pass a local model as vosk:DIRECTORY.") from error
