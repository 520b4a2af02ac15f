"""Tests on a real PortAudio stream from a private PulseAudio server.

PortAudio reads its configuration at import, so each test runs in a new process.
"""

import functools
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from reheard.audio.pcm import to_wav
from reheard.recognizers.vosk import DEFAULT_MODEL, find_model
from reheard.tts.engines import synthesize_speech

LISTEN_COMMAND = [sys.executable, "-c", "import sys; from reheard.cli import main; sys.exit(main())", "listen"]


@pytest.fixture(scope="module")
def loopback_environment(tmp_path_factory):
    """Environment variables under which played audio is looped back to the microphone."""
    for program in ("pulseaudio", "paplay", "flite"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    directory = tmp_path_factory.mktemp("pulse")
    socket_path = directory / "socket"
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
    command += ["-L", f"module-native-protocol-unix socket={socket_path} auth-anonymous=1"]
    command += ["-L", "module-null-sink sink_name=loopback rate=44100 norewinds=1"]
    server_environment = {"PATH": os.environ["PATH"], "HOME": str(directory), "XDG_RUNTIME_DIR": str(directory)}
    with subprocess.Popen(command, env=server_environment, stderr=subprocess.DEVNULL) as server:
        try:
            while not socket_path.exists():
                assert server.poll() is None
                time.sleep(0.05)
            yield os.environ | {"PULSE_SERVER": f"unix:{socket_path}", "PULSE_SOURCE": "loopback.monitor"}
        finally:
            server.terminate()


def run_command(command, environment):
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_microphone_speech_is_recognized_and_sigint_exits_cleanly(loopback_environment, tmp_path):
    if not find_model():
        pytest.skip(f"~/.cache/vosk/{DEFAULT_MODEL} is missing")
    (clip := tmp_path / "clip.wav").write_bytes(
        to_wav(np.pad(synthesize_speech("what time is it", "flite:rms"), (48000, 8000)))
    )
    command = [*LISTEN_COMMAND, "--recognizer", "vosk", "--device", "pulse", "--json"]
    # A shell's background jobs ignore SIGINT, and their child processes inherit that.
    restore_sigint = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=loopback_environment, preexec_fn=restore_sigint, **pipes) as process:
        try:
            assert any(line.startswith("Listening to pulse") for line in process.stderr)
            subprocess.run(["paplay", clip], env=loopback_environment, check=True)
            assert select.select([process.stdout], [], [], 60)[0], "No turn was printed within 60 s."
            process.send_signal(signal.SIGINT)
            stdout, stderr = process.communicate(timeout=60)
        finally:
            process.kill()
    assert [json.loads(line)["heard"] for line in stdout.splitlines()] == ["what time is it"]
    assert process.returncode == 0 and "Traceback" not in stderr


def test_buffer_overflow_logs_dropped_audio(loopback_environment):
    code = "import time\nfrom reheard.audio.microphone import Microphone\n"
    code += "for _ in zip(range(8), Microphone('pulse', max_backlog_s=0.1)): time.sleep(0.2)"
    assert "buffer overflow: dropped" in run_command([sys.executable, "-c", code], loopback_environment).stderr


def test_devices_are_listed_and_unknown_device_is_rejected(loopback_environment):
    assert "pulse, " in run_command([*LISTEN_COMMAND, "--list-devices"], loopback_environment).stdout
    for device in ("nonexistent", "999"):
        result = run_command([*LISTEN_COMMAND, "--device", device], loopback_environment)
        assert result.returncode == 2 and "--list-devices" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("setup_code", "message"),
    [
        ("import ctypes.util; ctypes.util.find_library = lambda name: None", "apt install libportaudio2"),
        ("import sounddevice; sounddevice.query_devices = list", "No audio input device"),
    ],
)
def test_missing_portaudio_or_device_is_reported(loopback_environment, setup_code, message):
    result = run_command([*LISTEN_COMMAND[:2], f"{setup_code}; {LISTEN_COMMAND[2]}", "listen"], loopback_environment)
    assert result.returncode == 2 and message in result.stderr
