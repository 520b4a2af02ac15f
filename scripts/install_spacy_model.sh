#!/bin/sh
# Installs spaCy's small English model for the Python interpreter $1, from spaCy's releases or else conda-forge.
# The model is optional, so a failure prints a warning and exits with status 0.
python=$1
site_packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

install_from_conda_forge() {
    temp_directory=$(mktemp -d) && trap 'rm -rf "$temp_directory"' EXIT &&
        micromamba create --quiet --yes --no-deps --prefix "$temp_directory/env" --channel conda-forge \
            spacy-model-en_core_web_sm=3.8 &&
        cp -R "$temp_directory"/env/en_core_web_sm* "$site_packages"
}

test -d "$site_packages/en_core_web_sm" ||
    "$python" -m spacy download en_core_web_sm 2>/dev/null ||
    { command -v micromamba >/dev/null && install_from_conda_forge; } ||
    echo "spaCy's English model could not be downloaded, so the grammar step's part-of-speech rules are disabled." \
        "To retry: $python -m spacy download en_core_web_sm" >&2
