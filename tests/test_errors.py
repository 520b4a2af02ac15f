import subprocess
import sys

import pytest

from reheard.errors import ReheardError, import_optional_dependency

IMPORT_WITHOUT_EXTRAS_SCRIPT = """
import importlib, pkgutil, sys
extras = "av ctranslate2 faster_whisper language_tool_python piper rasa sounddevice transformers vosk websocket"
sys.modules.update(dict.fromkeys(extras.split()))
import huggingface_hub, reheard
huggingface_hub.hf_hub_download  # some versions import httpx here, so resolve it before httpx is blocked
sys.modules["httpx"] = None
for module in pkgutil.walk_packages(reheard.__path__, "reheard."):
    print(importlib.import_module(module.name).__name__)
"""


def test_all_modules_import_without_optional_dependencies():
    result = subprocess.run([sys.executable, "-c", IMPORT_WITHOUT_EXTRAS_SCRIPT], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "reheard.recognizers.whisper" in result.stdout.split()


def test_missing_optional_dependency_error_names_install_command():
    with pytest.raises(ReheardError, match=r'pip install "\.\[listen\]"'):
        import_optional_dependency("reheard_has_no_such_module", "listen")
