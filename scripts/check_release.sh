#!/usr/bin/env bash
# Installs HEAD from a wheel and from a git URL into clean environments, and runs smoke tests outside the checkout:
# the library on the oldest and newest supported Python, then the Rasa extra in a new `rasa init` project.
# Requires uv: the copy that `make install` installs, or $UV.
set -euo pipefail
repository_root=$(cd "$(dirname "$0")/.." && pwd)
uv=${UV:-$repository_root/.tools/uv/bin/uv}
export UV_NATIVE_TLS=1 RASA_TELEMETRY_ENABLED=false TF_CPP_MIN_LOG_LEVEL=3 PYTHONWARNINGS=ignore
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
cd "$temp_directory"

expect_output() { # EXPECTED_TEXT COMMAND...
    local expected=$1 output
    shift
    output=$("$@" 2>&1) || true
    grep -qF -- "$expected" <<<"$output" || { printf '%s\n%s did not print: %s\n' "$output" "$*" "$expected" && exit 1; }
}

install_requirement() { # PYTHON REQUIREMENT
    echo "Python $1: $2"
    cd "$(mktemp -d -p "$temp_directory")"
    "$uv" venv --quiet --python "$1" env
    "$uv" pip install --quiet --python env "$2"
}

check_library() {
    env/bin/reheard train --data "$temp_directory/source/data" --ontology "$temp_directory/source/domain/ontology.yml" --out model
    expect_output gabapentin env/bin/reheard repair --model model "I need a refill of my gabby pendant"
    expect_output 'pip install ".[listen]"' env/bin/reheard listen "$temp_directory"/source/demo/clips/*.ogg
    expect_output 'pip install ".[rasa]"' env/bin/python -c 'from reheard_rasa import Repairer'
}

check_rasa() {
    # Create the files of `rasa init` without training its model.
    env/bin/python -c 'from rasa.cli.scaffold import create_initial_project; create_initial_project("bot")'
    cd bot
    echo 'reheard_rasa.RestChannel:' >credentials.yml
    cat >config.yml <<'YAML'
recipe: default.v1
assistant_id: moodbot
language: en
pipeline:
  - name: reheard_rasa.Repairer
  - name: reheard_rasa.PhoneticIntentClassifier
  - name: reheard_rasa.Restorer
policies:
  - name: MemoizationPolicy
  - name: RulePolicy
YAML
    expect_output 'model is trained and saved' ../env/bin/rasa train
    PYTHONPATH=$temp_directory/source/demo ../env/bin/python - <<'PYTHON'
import requests
from bot import run_rasa_server

metadata = {"asr": {"hints": ["Bartholomew"]}, "echo_parse": True}
with run_rasa_server("models", "credentials.yml") as server:
    body = {"message": "hello there bar tholomew", "metadata": metadata}
    echo, answer = requests.post(f"{server.url}/webhooks/rest/webhook", json=body, timeout=60).json()
assert echo["custom"]["parse"]["text"] == "hello there Bartholomew", echo
assert answer["text"] == "Hey! How are you?", answer
PYTHON
}

git clone --quiet "$repository_root" source
"$uv" build --quiet --wheel --out-dir dist source
for url in "file://$(echo "$temp_directory"/dist/*.whl)" "git+file://$temp_directory/source"; do
    for python in 3.10 3.13; do
        install_requirement "$python" "reheard @ $url"
        check_library
    done
    install_requirement 3.10 "reheard[rasa] @ $url"
    check_rasa
done
echo "All installation checks passed."
