"""A client for any service that implements OpenAI's `/audio/transcriptions` endpoint."""

import os
from collections.abc import Sequence

from reheard.audio import Samples
from reheard.audio.pcm import to_wav
from reheard.errors import ReheardError, import_optional_dependency
from reheard.recognizers.biasing import estimate_token_count, select_hints
from reheard.recognizers.protocol import BufferedStream, Recognizer, Stream
from reheard.recognizers.retry import ServiceError, call_with_retries, read_api_key
from reheard.transcript import Transcript

OPENAI_URL = "https://api.openai.com/v1"
MAX_PROMPT_TOKENS = 220


class OpenAI(Recognizer):
    """Recognizes each turn with an HTTP request. The API key is OPENAI_API_KEY, required only for OpenAI's own URL.

    Args:
        model: The service's model name. It has no default, since names differ between services and are retired.
        url: The base URL. The default is the environment variable OPENAI_BASE_URL, or else OpenAI's URL.
        timeout_s: The timeout of each request.
    """

    def __init__(self, model: str = "", url: str | None = None, timeout_s: float = 15) -> None:
        if not model:
            raise ReheardError("The openai recognizer requires a model name, as in openai:MODEL.")
        self._httpx = import_optional_dependency("httpx", "listen")
        self._model = model
        self._url = (url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")
        self._api_key = read_api_key("OPENAI_API_KEY", required=self._url == OPENAI_URL)
        headers = {"Authorization": f"Bearer {self._api_key}"} if self._api_key else {}
        self._client = self._httpx.Client(headers=headers, timeout=timeout_s)

    def start(self, hints: Sequence[str] = ()) -> Stream:
        return BufferedStream(self, hints)

    def transcribe(self, samples: Samples, hints: Sequence[str] = ()) -> Transcript:
        if not samples.any():
            return Transcript("")
        form = {"model": self._model, "language": "en", "response_format": "json"}
        if phrases := select_hints(hints, estimate_token_count, MAX_PROMPT_TOKENS):
            form["prompt"] = f"{', '.join(phrases)}."
        wav = to_wav(samples)
        return call_with_retries(lambda: self._post_audio(form, wav), "The transcription service", self._api_key)

    def _post_audio(self, form: dict[str, str], wav: bytes) -> Transcript:
        files = {"file": ("turn.wav", wav, "audio/wav")}
        try:
            response = self._client.post(f"{self._url}/audio/transcriptions", data=form, files=files)
        except (self._httpx.HTTPError, self._httpx.InvalidURL) as error:
            raise ServiceError(error) from error
        if not response.is_success:
            raise ServiceError(response.text, response.status_code)
        try:
            return Transcript(response.json()["text"].strip())
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ServiceError("the response is not a JSON object with a `text` string") from error
