"""A LanguageTool client with bounded waits, background reconnection and an optional local server."""

import logging
import re
import socket
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from concurrent import futures
from typing import Any

from reheard.errors import ReheardError, import_optional_dependency

CHECK_TIMEOUT_S = 0.5
CONNECT_TIMEOUT_S, LOCAL_START_TIMEOUT_S = 10.0, 120.0
RETRY_INTERVAL_S = 30.0

_SPELLING_RULE = "MORFOLOGIK_RULE_EN_US"  # disabled, because it flags every unknown name
_NOT_ONE_UTF16_UNIT = re.compile("[\ud800-\udfff\U00010000-\U0010ffff]")

# The supervisor kills Java when its standard input closes, which happens even if this process is killed.
_SUPERVISOR_SCRIPT = """
import os, subprocess, sys, threading
java = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
threading.Thread(target=lambda: (os.read(0, 1), java.kill()), daemon=True).start()
try:
    java.wait()
finally:
    java.kill()
"""

logger = logging.getLogger(__name__)


class LanguageToolClient:
    """Connects on first use. After a failure, checks return no matches while it reconnects in the background."""

    def __init__(self, setting: str) -> None:
        """`setting` is a server's URL, or "local" to start one. Raises ReheardError if the extra is not installed."""
        self._setting, self._library = setting, import_optional_dependency("language_tool_python", "languagetool")
        self._lock = threading.RLock()
        self._server: _LocalServer | None = None
        self._client: futures.Future[Any] | None = None
        self._failed_at: float | None = None

    def wait_until_ready(self) -> None:
        """Block until the first connection attempt succeeds, fails or times out."""
        self._get_ready_client()

    def check_text(self, text: str) -> Sequence[Any]:
        """Return language-tool-python's matches for `text`, or none after an error or `CHECK_TIMEOUT_S` seconds."""
        if (client := self._get_ready_client()) is None:
            return ()
        text = _NOT_ONE_UTF16_UNIT.sub("\ufffd", text)  # so that Java's offsets equal Python's
        matches = self._await_result(_run_in_background(lambda: client.check(text)), CHECK_TIMEOUT_S)
        if matches is not None:
            self._failed_at = None
        return matches or ()

    def _get_ready_client(self) -> Any:
        """Return the connected client, or None. Only the first connection attempt blocks."""
        with self._lock:
            if self._failed_at is None:
                self._client = self._client or _run_in_background(self._connect)
            elif self._client is None or (self._client.done() and self._client.exception()):
                if time.monotonic() - self._failed_at >= RETRY_INTERVAL_S:
                    self._client, self._failed_at = _run_in_background(self._connect), time.monotonic()
                return None
            elif not self._client.done():
                return None
            client = self._client
        return self._await_result(client, LOCAL_START_TIMEOUT_S if self._setting == "local" else CONNECT_TIMEOUT_S)

    def _await_result(self, future: futures.Future[Any], timeout_s: float) -> Any:
        """Return the result of `future`, or None after an error or a timeout. Each outage is logged once."""
        try:
            return future.result(timeout_s)
        except Exception as error:  # no server failure may fail the repair
            with self._lock:
                if self._failed_at is None:
                    cause = str(error)[:300] or f"no response within {timeout_s:g} s"
                    logger.warning("Repairing without LanguageTool until it responds: %s", cause)
                self._failed_at = time.monotonic()
                if future is not self._client:
                    self._client = None
            return None

    def _connect(self) -> Any:
        if self._setting == "local":
            if not (self._server and self._server.is_running()):
                self._server = _LocalServer()
            url, proxies = self._server.url, {"http": ""}  # transcripts must not go to a proxy from the environment
        else:
            url, proxies = re.sub(r"(/v2(/check)?)?/*$", "", self._setting) + "/", None
        client = self._library.LanguageTool("en-US", remote_server=url, proxies=proxies)
        client.disabled_rules = {_SPELLING_RULE}
        client.check("Their is an rule to load.")  # the first check loads the rules, which takes seconds
        return client


class _LocalServer:
    """Supervises the server that language-tool-python downloads. The library itself can leave Java running."""

    def __init__(self) -> None:
        release = import_optional_dependency(
            "language_tool_python.download_lt", "languagetool"
        ).LocalLanguageTool.from_version_name()
        release.download()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}/"
        self._supervisor = subprocess.Popen(
            [sys.executable, "-I", "-c", _SUPERVISOR_SCRIPT, *release.get_server_cmd(port)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        weakref.finalize(self, self._supervisor.communicate, b"stop")
        deadline = time.monotonic() + LOCAL_START_TIMEOUT_S
        while not _is_listening(port):
            if not self.is_running() or time.monotonic() > deadline:
                raise ReheardError(f"the local LanguageTool server did not start listening on port {port}")
            time.sleep(0.1)

    def is_running(self) -> bool:
        return self._supervisor.poll() is None


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _run_in_background(function: Callable[[], Any]) -> futures.Future[Any]:
    """Run `function` on a daemon thread. An executor's thread would block the exit while a server hangs."""
    future: futures.Future[Any] = futures.Future()

    def complete_future() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=complete_future, daemon=True).start()
    return future
