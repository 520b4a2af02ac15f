"""OpenAI's Whisper, run locally with CTranslate2."""

import logging
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from reheard.audio import SAMPLE_RATE, Samples
from reheard.errors import ReheardError, import_optional_dependency
from reheard.recognizers.biasing import select_hints
from reheard.recognizers.model_cache import ensure_cached_model
from reheard.recognizers.protocol import BufferedStream, Recognizer, Stream
from reheard.recognizers.segments import join_segments
from reheard.transcript import Alternative, Transcript

# Whisper is trained on 30 s windows, which for a turn are mostly padding. A 15 s window is as accurate, and takes
# less than half the time.
MIN_WINDOW_S, MAX_WINDOW_S = 15, 30
MAX_PROMPT_TOKENS = 220
# Speech in noise stays well below this. The hypothesis score is no substitute, since repetition loops score high.
NO_SPEECH_THRESHOLD = 0.25

_REPETITION_PATTERN = re.compile(r"^(\S+) \1$|\b(\S+ .+?) \2\b")
_REPETITION_LOOP_PATTERN = re.compile(r"\b(\S+ .+?)( \1\b){2}")
_BEAM_SIZE = 5
_MAX_DECODER_TOKENS = 448

logger = logging.getLogger(__name__)


class Whisper(Recognizer):
    """Runs `model`: a size such as `base.en`, a Hugging Face repository, or a directory in CTranslate2 format.

    A size or a repository is downloaded and converted on first use.
    """

    def __init__(self, model: str = "small.en") -> None:
        faster_whisper = import_optional_dependency("faster_whisper", "listen")
        model_directory = Path(model) if Path(model).is_dir() else _ensure_converted_model(model)
        try:
            self._whisper = faster_whisper.WhisperModel(str(model_directory), "cpu", compute_type="int8")
        except (RuntimeError, ValueError) as error:
            raise ReheardError(f"{model_directory}: not a Whisper model in CTranslate2 format ({error})") from error
        self._tokenizer = faster_whisper.tokenizer.Tokenizer(
            self._whisper.hf_tokenizer, self._whisper.model.is_multilingual, "transcribe", "en"
        )

    def start(self, hints: Sequence[str] = ()) -> Stream:
        return BufferedStream(self, hints)

    def transcribe(self, samples: Samples, hints: Sequence[str] = ()) -> Transcript:
        prompt = self._build_prompt(hints)
        segments = (segment for segment in _split_segments(samples) if segment.any())
        return join_segments(self._decode_with_fallback(segment, prompt) for segment in segments)

    def _decode_with_fallback(self, samples: Samples, prompt: list[int]) -> list[Alternative]:
        nbest = self._decode_nbest(samples, prompt, MIN_WINDOW_S)
        # A short window occasionally makes Whisper repeat a phrase. On babble, it may repeat the prompt in a loop.
        if nbest and _REPETITION_PATTERN.search(_normalize_text(nbest[0].text)):
            nbest = self._decode_nbest(samples, prompt, MAX_WINDOW_S)
        if nbest and _REPETITION_LOOP_PATTERN.search(_normalize_text(nbest[0].text)):
            nbest = self._decode_nbest(samples, self._build_prompt(()), MAX_WINDOW_S)
        return nbest

    def _decode_nbest(self, samples: Samples, prompt: list[int], min_window_s: int) -> list[Alternative]:
        """Call the decoder directly, because faster-whisper's `transcribe` returns only the top hypothesis."""
        duration_s = len(samples) // SAMPLE_RATE
        window_samples = SAMPLE_RATE * min(MAX_WINDOW_S, max(min_window_s, duration_s + 4))
        features = self._whisper.feature_extractor(np.pad(samples, (0, window_samples - len(samples))), padding=0)
        max_new_tokens = 20 + 10 * duration_s  # above any speaking rate, so it stops only a repetition loop
        [result] = self._whisper.model.generate(
            self._whisper.encode(features),
            [prompt],
            beam_size=_BEAM_SIZE,
            num_hypotheses=_BEAM_SIZE,
            # CTranslate2 generates at most half of `max_length`.
            max_length=min(_MAX_DECODER_TOKENS, max_new_tokens + max(max_new_tokens, len(prompt))),
            return_scores=True,
            return_no_speech_prob=True,
        )
        if result.no_speech_prob > NO_SPEECH_THRESHOLD:
            return []  # Whisper always generates text, and on noise it often hallucinates one of the hints
        hypotheses: dict[str, Alternative] = {}
        for token_ids, score in zip(result.sequences_ids, result.scores, strict=True):
            text = self._tokenizer.decode(token_ids).strip()
            normalized_text = _normalize_text(text)  # beams often differ only in case and punctuation
            hypotheses.setdefault(normalized_text, Alternative(text if normalized_text else "", score))
        return list(hypotheses.values())

    def _build_prompt(self, hints: Sequence[str]) -> list[int]:
        tokenizer = self._tokenizer
        phrases = select_hints(hints, lambda phrase: len(tokenizer.encode(f" {phrase},")), MAX_PROMPT_TOKENS)
        # A hint may contain the text of a special token. Their ids start at `eot`.
        token_ids = [token_id for token_id in tokenizer.encode(f" {', '.join(phrases)}.") if token_id < tokenizer.eot]
        context = [tokenizer.sot_prev, *token_ids] if phrases else []
        return [*context, *tokenizer.sot_sequence, tokenizer.no_timestamps]


def _normalize_text(text: str) -> str:
    return " ".join(re.findall(r"[\w']+", text.lower()))


def _split_segments(samples: Samples) -> Iterator[Samples]:
    """Split `samples` into segments that fit the window, each ending at its lowest-energy 200 ms after 20 s."""
    search_start, block_size = 20 * SAMPLE_RATE, SAMPLE_RATE // 5
    while len(samples) > MAX_WINDOW_S * SAMPLE_RATE:
        block_powers = samples[search_start : MAX_WINDOW_S * SAMPLE_RATE].reshape(-1, block_size).var(axis=1)
        segment, samples = np.split(samples, [search_start + int(block_powers.argmin()) * block_size + block_size // 2])
        yield segment
    yield samples


def _ensure_converted_model(model: str) -> Path:
    repository = model if "/" in model else f"openai/whisper-{model}"

    def convert_model(output_directory: Path) -> None:
        logger.warning("Downloading and converting %s (first use only).", repository)
        # The converter imports torch, so it runs in a subprocess.
        command = [sys.executable, "-m", "ctranslate2.converters.transformers", "--quantization", "int8"]
        command += ["--model", repository, "--output_dir", str(output_directory)]
        command += ["--copy_files", "tokenizer.json", "preprocessor_config.json"]
        result = subprocess.run(command, env=os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}, capture_output=True)
        if result.returncode:
            cause = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise ReheardError(f"{model}: no such directory, and {repository} cannot be downloaded ({cause})")

    return ensure_cached_model(repository, convert_model)
