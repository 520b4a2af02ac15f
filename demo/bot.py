"""Context managers that run Rasa and Redis on localhost, for the demos, tests and benchmarks."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MODEL_PATH = ROOT / "models/pharmacy.tar.gz"
QUIET_ENVIRONMENT = {"RASA_TELEMETRY_ENABLED": "false", "TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONWARNINGS": "ignore"}
STARTUP_TIMEOUT_S = 300


@dataclass(frozen=True)
class Server:
    """A running Rasa server. `log` is the path of the file with its stdout and stderr."""

    url: str
    process: subprocess.Popen[bytes]
    log: Path


def find_free_port() -> int:
    """Return a TCP port that is unused on localhost."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port: int) -> bool:
    """Return whether a server accepts connections at `port` on localhost."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def run_rasa_server(
    model: Path = MODEL_PATH,
    credentials: Path = ROOT / "credentials.yml",
    port: int | None = None,
    arguments: Sequence[object] = (),
    environment: Mapping[str, str] | None = None,
) -> Iterator[Server]:
    """Run `rasa run` until the context exits. The context is entered once the model is loaded.

    Args:
        model: A Rasa model archive, or a directory of them.
        credentials: The channels' credentials file.
        port: The server's port. The default is any free port.
        arguments: Additional arguments of `rasa run`.
        environment: Variables that are added to this process's environment.

    Raises:
        SystemExit: `port` is in use, or Rasa did not start.
    """
    if port and is_listening(port):
        raise SystemExit(f"Port {port} is in use.")
    port = port or find_free_port()
    command = ["run", "--interface", "127.0.0.1", "--port", port, "--model", model, "--credentials", credentials]
    with tempfile.NamedTemporaryFile(suffix=".log") as log_file:
        process = subprocess.Popen(
            [sys.executable, "-m", "rasa", *map(str, [*command, *arguments])],
            env=os.environ | QUIET_ENVIRONMENT | dict(environment or {}),
            stdout=log_file,
            stderr=subprocess.STDOUT,
        )
        try:
            server = Server(f"http://127.0.0.1:{port}", process, Path(log_file.name))
            _wait_for_model(server, port)
            yield server
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _wait_for_model(server: Server, port: int) -> None:
    """Wait for `port` and check the log: Rasa listens after it tries to load the model, even if loading failed."""
    deadline = time.monotonic() + STARTUP_TIMEOUT_S
    while not is_listening(port) and server.process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.1)
    log_text = server.log.read_text(errors="replace")
    if not is_listening(port) or "Could not load model" in log_text:
        raise SystemExit(f"{log_text}\nRasa did not start.")


@contextmanager
def run_redis() -> Iterator[dict[str, object]]:
    """Run Redis on localhost, and yield the Rasa endpoint configuration that uses it as tracker and lock store."""
    port = find_free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    raise SystemExit("Redis did not start.")
                time.sleep(0.05)
            store = {"type": "redis", "url": "127.0.0.1", "port": port}
            yield {"tracker_store": store | {"db": 0}, "lock_store": store | {"db": 1}}
        finally:
            process.terminate()
