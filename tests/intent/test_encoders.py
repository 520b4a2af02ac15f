import gzip
import os
import subprocess
import sys

import numpy as np
import pytest
import spacy
from huggingface_hub import constants
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from reheard import ReheardError
from reheard.intent.encoders.minilm import MAX_TOKENS, MiniLM
from reheard.intent.encoders.phonemes import BOUNDARY_SYMBOL, WORD_START_OFFSET, PhonemeEncoder
from reheard.intent.encoders.word_vectors import StaticVectors
from reheard.intent.options import REPRESENTATIONS
from reheard.phonetics.lexicon import PHONEMES
from reheard.text.normalization import normalize_to_words

VECTORS = {"Loan": [9.0, 9.0], "loan": [1.0, 2.0], "Paris": [3.0, 4.0], "café": [5.0, 6.0], "New_York": [7.0, 8.0]}
WORD2VEC_TEXT = ("5 2\n" + "".join(f"{word} {x} {y} \n" for word, (x, y) in VECTORS.items())).encode()
WORD2VEC_BINARY = b"5 2\n" + b"".join(
    word.encode() + b" " + np.array(vector, "<f4").tobytes() + b"\n" for word, vector in VECTORS.items()
)
TEXT, EXPECTED_ROWS = "LOAN from paris, loan's", [[1, 2], [0, 0], [3, 4], [1, 2]]


@pytest.fixture(scope="module")
def minilm():
    return MiniLM.fetch(None)


@pytest.fixture(scope="module")
def tokenizer(minilm):
    tokenizer = Tokenizer.from_buffer(minilm.arrays["tokenizer"].tobytes())
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    return tokenizer


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text(max_size=40), st.sampled_from([1, 30]))
def test_per_word_tokenization_equals_whole_text_tokenization(minilm, tokenizer, text, repeat_count):
    text *= repeat_count
    assert minilm.tokenize(text) == tokenizer.encode(" ".join(normalize_to_words(text))).ids


@pytest.mark.usefixtures("minilm")
def test_offline_fetch_uses_cache_or_raises_actionable_error(tmp_path):
    def run_fetch(**variables):
        # The hook exits before any DNS lookup or connection, which telemetry would attempt even with a full cache.
        script = (
            "import os, sys; from reheard.intent.encoders.minilm import MiniLM;"
            "sys.addaudithook(lambda event, _: event in ('socket.getaddrinfo', 'socket.connect') and os._exit(9));"
            "MiniLM.fetch(None)"
        )
        environment = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "0", "HF_HOME": str(tmp_path)} | variables
        return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)

    assert run_fetch(HF_HUB_CACHE=constants.HF_HUB_CACHE).returncode == 0
    assert "ReheardError: training needs" in run_fetch(HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1").stderr


def test_phoneme_representations_mark_word_boundaries():
    m, ay, f, iy = (PHONEMES.index(name) for name in ("M", "AY", "F", "IY"))
    assert {name: PhonemeEncoder(name).encode("My fee!").tolist() for name in REPRESENTATIONS} == {
        "plain": [m, ay, f, iy],
        "boundaries": [m, ay, BOUNDARY_SYMBOL, f, iy],
        "two_channels": [m + WORD_START_OFFSET, ay, f + WORD_START_OFFSET, iy],
    }


@pytest.mark.parametrize(
    ("file_name", "content"),
    [("v.txt", WORD2VEC_TEXT), ("v.bin", WORD2VEC_BINARY), ("v.bin.gz", gzip.compress(WORD2VEC_BINARY))],
    ids=["text", "binary", "gzip"],
)
def test_word2vec_file_loads_and_truncated_file_is_rejected(tmp_path, file_name, content):
    (path := tmp_path / file_name).write_bytes(content)
    assert StaticVectors.fetch(str(path)).encode(TEXT).tolist() == EXPECTED_ROWS
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(ReheardError, match=f"{file_name}: no word vectors"):
        StaticVectors.fetch(str(path))


def test_spacy_model_loads_and_model_without_vectors_is_rejected(tmp_path):
    model = spacy.blank("en")
    model.to_disk(tmp_path / "without_vectors")
    for word, vector in VECTORS.items():
        model.vocab.set_vector(word, np.array(vector, np.float32))
    model.to_disk(tmp_path / "with_vectors")
    assert StaticVectors.fetch(str(tmp_path / "with_vectors")).encode(TEXT).tolist() == EXPECTED_ROWS
    with pytest.raises(ReheardError, match="no word vectors"):
        StaticVectors.fetch(str(tmp_path / "without_vectors"))
