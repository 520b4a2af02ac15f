"""Speech synthesis with flite, espeak-ng or Piper."""

import shutil
import subprocess
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from reheard.audio import Samples
from reheard.audio.files import read_audio
from reheard.audio.pcm import Resampler
from reheard.errors import ReheardError, import_optional_dependency

FLITE_VOICES = ("flite:slt", "flite:rms", "flite:awb", "flite:kal16")
PIPER_VOICES = ("piper:en_US-ljspeech-medium", "piper:en_US-john-medium")
ESPEAK_VOICES = ("espeak-ng:en-us", "espeak-ng:en-gb")


def list_voices() -> list[str]:
    """Return the default voices of the installed engines. Raises ReheardError if no engine is installed.

    espeak-ng is only a fallback, because recognition errors on its voices are unlike those on human speech.
    """
    voices = [*(FLITE_VOICES if shutil.which("flite") else ()), *(PIPER_VOICES if find_spec("piper") else ())]
    if not voices and not shutil.which("espeak-ng"):
        raise ReheardError(
            "No speech synthesizer is installed. Install flite or espeak-ng, "
            'or in your clone of reheard run: pip install ".[piper]"'
        )
    return voices or list(ESPEAK_VOICES)


def synthesize_speech(text: str, voice: str) -> Samples:
    """Synthesize `text` with `voice`, which is ENGINE:NAME for any voice name that the engine supports.

    Raises:
        ReheardError: `voice` is unknown, or its engine is not installed or fails.
    """
    engine, _, voice_name = voice.partition(":")
    if engine not in _ENGINES or not voice_name:
        raise ReheardError(f"Unknown voice {voice!r}. Expected flite:NAME, espeak-ng:NAME or piper:NAME.")
    return _ENGINES[engine](text, voice_name)


def _synthesize_with_flite(text: str, voice_name: str) -> Samples:
    # For an unknown name, flite uses its default voice and reports no error.
    if voice_name not in _list_flite_voices():
        raise ReheardError(f"Unknown flite voice {voice_name!r}. Expected one of: {', '.join(_list_flite_voices())}.")
    return _run_synthesis_command(["flite", "-voice", voice_name, "-t", text, "-o"])


@cache
def _list_flite_voices() -> list[str]:
    return _run_command(["flite", "-lv"]).decode().partition(":")[2].split()


def _synthesize_with_espeak(text: str, voice_name: str) -> Samples:
    return _run_synthesis_command(["espeak-ng", "-v", voice_name, "--stdin", "-w"], text)


def _synthesize_with_piper(text: str, voice_name: str) -> Samples:
    voice = _load_piper_voice(voice_name)
    resampler = Resampler(voice.config.sample_rate)
    sentences = [resampler.push(sentence.audio_float_array) for sentence in voice.synthesize(text)]
    return np.concatenate([np.zeros(0, np.float32), *sentences])


@cache
def _load_piper_voice(voice_name: str) -> Any:
    piper = import_optional_dependency("piper", "piper")
    import onnxruntime
    from huggingface_hub import hf_hub_download

    onnxruntime.disable_telemetry_events()
    try:
        locale, speaker, quality = voice_name.split("-")
        path = f"{locale.partition('_')[0]}/{locale}/{speaker}/{quality}/{voice_name}.onnx"
        model_path, config_path = (hf_hub_download("rhasspy/piper-voices", file) for file in (path, f"{path}.json"))
    except (ValueError, OSError) as error:
        raise ReheardError(f"Cannot download the Piper voice {voice_name!r} from Hugging Face: {error}") from error
    return piper.PiperVoice.load(model_path, config_path)


def _run_synthesis_command(command: list[str], stdin_text: str = "") -> Samples:
    """Run `command` with an output path appended, and return the audio that it writes there."""
    with tempfile.TemporaryDirectory() as directory:
        output_path = Path(directory, "speech.wav")
        _run_command([*command, str(output_path)], stdin_text)
        return read_audio(output_path)


def _run_command(command: list[str], stdin_text: str = "") -> bytes:
    if not shutil.which(command[0]):
        raise ReheardError(f"{command[0]} is not installed")
    result = subprocess.run(command, input=stdin_text.encode(), capture_output=True, check=False)
    if result.returncode:
        raise ReheardError(f"{command[0]} failed: {result.stderr.decode(errors='replace').strip()}")
    return result.stdout


_ENGINES = {"flite": _synthesize_with_flite, "espeak-ng": _synthesize_with_espeak, "piper": _synthesize_with_piper}
