"""API keys and the retry policy of the cloud recognizers."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

from reheard.errors import ReheardError

MAX_ATTEMPTS = 3
INITIAL_BACKOFF_S = 0.25

Result = TypeVar("Result")


class ServiceError(Exception):
    """The failure of one request. `status_code` is None for a connection error or a malformed response."""

    def __init__(self, cause: object, status_code: int | None = None) -> None:
        super().__init__(cause if status_code is None else f"HTTP {status_code} {cause}".strip())
        self.status_code = status_code


def read_api_key(variable: str, required: bool = True) -> str:
    """Return the value of the environment variable `variable` without surrounding whitespace.

    Raises:
        ReheardError: The key is `required` and empty, or it is not printable ASCII.
    """
    api_key = os.environ.get(variable, "").strip()
    if required and not api_key:
        raise ReheardError(f"Set the environment variable {variable} to your API key.")
    if not (api_key.isascii() and api_key.isprintable()):  # an HTTP library would reject it, and quote it in the error
        raise ReheardError(f"{variable} must contain only printable ASCII characters.")
    return api_key


def call_with_retries(send_request: Callable[[], Result], service_name: str, api_key: str) -> Result:
    """Return the result of `send_request`, retrying with exponential backoff after a transient `ServiceError`.

    Raises:
        ReheardError: A request failed permanently, or `MAX_ATTEMPTS` requests failed. The message names
            `service_name`. Services quote API keys in errors, so `api_key` is redacted and the cause is not chained.
    """
    for attempt_index in range(MAX_ATTEMPTS):
        time.sleep(INITIAL_BACKOFF_S * (2**attempt_index - 1))
        try:
            return send_request()
        except ServiceError as error:
            message, status_code = str(error), error.status_code
        if status_code in (401, 403):
            raise ReheardError(f"{service_name} rejected the API key (HTTP {status_code}).")
        if status_code and status_code < 500 and status_code not in (408, 429):
            break
    raise ReheardError(f"{service_name} failed: {(message.replace(api_key, '[key]') if api_key else message)[:300]}")
