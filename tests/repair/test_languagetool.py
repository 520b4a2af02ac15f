import gc
import http.server
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import requests

from reheard import Repairer, Transcript
from reheard.repair.generators import languagetool_client

HYPOTHESIS = "you can not here me in this room"


@pytest.fixture(scope="module")
def languagetool_jars(tmp_path_factory):
    """Expose Maven's jars in the directory layout of a language-tool-python download."""
    classpath = os.environ.get("LANGUAGETOOL_CLASSPATH")
    if not classpath or not shutil.which("java"):
        pytest.skip("needs Java, and LanguageTool's jars in LANGUAGETOOL_CLASSPATH")
    directory = tmp_path_factory.mktemp("languagetool") / "LanguageTool-6.8"
    directory.mkdir()
    jars = "".join(f"  {jar.resolve().as_uri()}\n" for jar in sorted(Path(classpath).parent.glob("*.jar")))
    with zipfile.ZipFile(directory / "languagetool-server.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\nClass-Path: \n{jars}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LTP_PATH", str(directory.parent))
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")  # reduces the startup time
        yield


@pytest.fixture(scope="module")
def local_repairer(languagetool_jars):
    with pytest.MonkeyPatch.context() as patch:
        for limit in ("CHECK_TIMEOUT_S", "CONNECT_TIMEOUT_S", "LOCAL_START_TIMEOUT_S"):
            patch.setattr(languagetool_client, limit, 400)  # the machine may be busy
        repairer = create_repairer("local")
        repairer.warm_up()
        yield repairer


@pytest.fixture
def proxy(local_repairer):
    """A proxy for the real server, whose requests block while the event `gate` is cleared."""
    url, gate = local_repairer._languagetool._server.url, threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def forward_request(self):
            server.requests += 1
            gate.wait()
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = requests.request(self.command, url + self.path[1:], data=body, proxies={"http": ""})
            self.send_response(reply.status_code)
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = forward_request

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.gate, server.requests, server.url = gate, 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        gate.set()
        yield server
        gate.set()
        server.shutdown()


def create_repairer(setting):
    state = Repairer.untrained().to_state()
    options = state.settings["options"] | {"languagetool": setting}
    return Repairer.from_state(replace(state, settings=state.settings | {"options": options}))


def list_candidates(repairer, heard):
    """Return the candidates of the LanguageTool generator alone."""
    hypothesis = repairer._resources.create_hypothesis(Transcript(heard))
    [generator] = repairer._extra_generators
    edits = list(generator.generate_candidates(hypothesis))
    assert {(edit.step, edit.grammar_rule) for edit in edits} <= {("grammar", "languagetool")}
    return [f"{' '.join(hypothesis.words[edit.start : edit.end])} → {' '.join(edit.words)}" for edit in edits]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def find_java_processes(process):
    children = (child.as_dict(["pid", "name", "cmdline"]) for child in process.children(recursive=True))
    try:
        return [psutil.Process(c["pid"]) for c in children if c["name"] == "java" and "-cp" in (c["cmdline"] or ())]
    except psutil.NoSuchProcess:  # `java -version` has already exited
        return find_java_processes(process)


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        (HYPOTHESIS, "here → hear"),
        ("I should of called earlier", "should of → should've"),
        ("it is cheaper then the other one", "then → than"),
        ("I waited a hour", "a → an"),
        ("🙂🙂 it is 16 oz and cheaper then the other one \ud83d", "then → than"),
        ("I do not want to loose my booking", "loose → lose"),
    ],
)
def test_generates_phonetically_close_corrections(local_repairer, heard, expected):
    assert expected in list_candidates(local_repairer, heard)


@pytest.mark.parametrize(
    "heard",
    [
        "call Siobhann about the zorblat",
        "i wanna go in order to return it back",
        "what colour is the theatre",
        "they is late",
        "send it to the the office",
        "open http://example.org/cheaper then_that",
    ],
)
def test_ignores_names_style_and_speaker_grammar(local_repairer, heard):
    assert list_candidates(local_repairer, heard) == []


def test_candidate_is_scored_by_repairer(local_repairer):
    heard = "I do not want to loose my booking"
    assert any((e.text, e.step) == ("lose", "grammar") for e in local_repairer.explain(heard)[1])
    assert not any(e.text == "lose" for e in Repairer.untrained().explain(heard)[1])


@pytest.mark.parametrize("path", ["", "/", "/v2", "/v2/check"])
def test_url_accepts_api_path_suffix(proxy, path):
    assert "here → hear" in list_candidates(create_repairer(proxy.url + path), HYPOTHESIS)


def test_unresponsive_server_times_out_once_and_reconnects(proxy, monkeypatch, caplog):
    repairer = create_repairer(proxy.url)
    repairer.warm_up()
    proxy.gate.clear()
    request_count = proxy.requests
    with monkeypatch.context() as patch:
        patch.setattr(languagetool_client, "CHECK_TIMEOUT_S", 0.2)
        assert [list_candidates(repairer, HYPOTHESIS) for _ in range(5)] == [[]] * 5
    wait_until(lambda: proxy.requests == request_count + 1)
    proxy.gate.set()
    monkeypatch.setattr(languagetool_client, "RETRY_INTERVAL_S", 0)
    wait_until(lambda: list_candidates(repairer, HYPOTHESIS))
    assert [record.getMessage() for record in caplog.records] == [
        "Repairing without LanguageTool until it responds: no response within 0.2 s"
    ]


@pytest.mark.parametrize("is_listening", [False, True], ids=["refused", "unresponsive"])
def test_unavailable_server_logs_one_warning(is_listening, monkeypatch, caplog):
    monkeypatch.setattr(languagetool_client, "CONNECT_TIMEOUT_S", 0.3)
    monkeypatch.setattr(languagetool_client, "RETRY_INTERVAL_S", 0)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if is_listening:
            server.listen()
        repairer = create_repairer(f"http://127.0.0.1:{server.getsockname()[1]}")
        assert [repairer.repair("a table for two").text for _ in range(5)] == ["a table for two"] * 5
    assert len(caplog.records) == 1


def test_repair_succeeds_without_java(monkeypatch, caplog):
    monkeypatch.setenv("PATH", "")
    assert create_repairer("local").repair("a table for two").text == "a table for two"
    assert "install java" in caplog.text


def test_java_exits_when_server_is_collected(languagetool_jars):
    others = set(find_java_processes(psutil.Process()))
    server = languagetool_client._LocalServer()
    (java,) = set(find_java_processes(psutil.Process())) - others
    del server
    gc.collect()
    assert has_exited(java)


def test_java_exits_when_parent_is_killed(languagetool_jars):
    script = f"import {languagetool_client.__name__} as m; m.LanguageToolClient('local').wait_until_ready(); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as process:
        try:
            wait_until(lambda: find_java_processes(psutil.Process(process.pid)))
            (java,) = find_java_processes(psutil.Process(process.pid))
        finally:
            process.kill()
    wait_until(lambda: has_exited(java))
