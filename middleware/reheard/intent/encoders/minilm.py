"""Sentence embeddings from a frozen MiniLM: contextual (all transformer layers) or static (token embeddings only)."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reheard.errors import ReheardError
from reheard.intent import channels
from reheard.intent.encoders.protocol import EncodeFunction
from reheard.storage import Arrays
from reheard.text.normalization import normalize_to_words

REPOSITORY, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
FILES = {"model": "onnx/model_quantized.onnx", "tokenizer": "tokenizer.json"}  # stored name: path in REPOSITORY
HIDDEN_SIZE = 384
MAX_TOKENS = 96
_WORD_CACHE_SIZE = 8192

# The last layer loses lexical identity. These layers retain it, which limits the effect of one misrecognized word.
_INTERMEDIATE_OUTPUTS = [
    f"/{layer}/LayerNorm/Add_1_output_0" for layer in ("embeddings", "encoder/layer.1/output", "encoder/layer.3/output")
]
_TOKEN_EMBEDDING_OUTPUTS = [f"embeddings.word_embeddings.weight_{suffix}" for suffix in ("quantized", "zero_point")]
_GRAPH_FIELD, _OUTPUT_FIELD, _NAME_FIELD = 7, 12, 1  # field numbers in onnx.proto


class MiniLM:
    """Encodes one text at a time, because a quantized model's output depends on the rest of its batch."""

    def __init__(self, arrays: Arrays) -> None:
        """`arrays` has the bytes of each of `FILES`. Raise ReheardError if they are invalid."""
        import onnxruntime
        from tokenizers import Tokenizer

        self.arrays = arrays
        onnxruntime.disable_telemetry_events()
        session_options = onnxruntime.SessionOptions()
        session_options.intra_op_num_threads = session_options.inter_op_num_threads = 1
        # Concatenated protocol buffers merge, so appending these adds graph outputs without the onnx package.
        extra_outputs = map(_serialize_graph_output, (*_INTERMEDIATE_OUTPUTS, *_TOKEN_EMBEDDING_OUTPUTS))
        try:
            model = b"".join([arrays["model"].tobytes(), *extra_outputs])
            self._session = onnxruntime.InferenceSession(model, session_options, providers=["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_buffer(arrays["tokenizer"].tobytes())
            self._token_embeddings, self._zero_point = self._run_session(_TOKEN_EMBEDDING_OUTPUTS, [0])
        except Exception as error:  # neither library defines a base exception class
            raise ReheardError(f"the encoder is damaged, or is not {REPOSITORY} ({error})") from error
        tokenizer.no_padding()
        self._start_id, self._end_id = tokenizer.encode("").ids
        self._tokenize_word = functools.lru_cache(_WORD_CACHE_SIZE)(lambda word: tokenizer.encode(word).ids[1:-1])

    @classmethod
    def fetch(cls, directory: str | None) -> "MiniLM":
        """Load `FILES` from `directory` or, if it is None, from the Hugging Face cache or Hub.

        Raises:
            ReheardError: The files are unavailable or invalid.
        """
        try:
            paths = {key: Path(directory, name) if directory else _download_file(name) for key, name in FILES.items()}
            return cls({key: np.fromfile(path, np.uint8) for key, path in paths.items()})
        except OSError as error:
            raise ReheardError(
                f"training needs {' and '.join(FILES.values())} from huggingface.co/{REPOSITORY} (23 MB). Train once "
                f"with network access, or set the option `encoder` to a directory that contains them ({error})"
            ) from error

    def get_channels(self) -> dict[str, EncodeFunction]:
        """Return the encoding functions of the contextual and the static channel."""
        return {channels.WORDS: self.encode_contextual, channels.STATIC_TOKENS: self.encode_static}

    def encode_contextual(self, text: str) -> NDArray[np.float32]:
        """Return one row for `text`: the mean-pooled, RMS-normalized outputs of four layers, the last layer first."""
        layers = self._run_session(["last_hidden_state", *_INTERMEDIATE_OUTPUTS], self.tokenize(text))
        return _normalize_and_flatten(np.concatenate(layers).sum(axis=1))

    def encode_static(self, text: str) -> NDArray[np.float32]:
        """Return one row for `text`: its mean-pooled, RMS-normalized token embeddings. No transformer layer runs."""
        vectors = self._token_embeddings[self.tokenize(text)].astype(np.float32) - self._zero_point
        return _normalize_and_flatten(vectors.sum(axis=0, keepdims=True))

    def tokenize(self, text: str) -> list[int]:
        """Return at most `MAX_TOKENS` token ids for `text`, including the start and end tokens."""
        # Normalization removes the differences in case, punctuation and digits between typed and recognized text.
        words = normalize_to_words(text)[:MAX_TOKENS]
        token_ids = [token_id for word in words for token_id in self._tokenize_word(word)]
        return [self._start_id, *token_ids[: MAX_TOKENS - 2], self._end_id]

    def _run_session(self, output_names: list[str], token_ids: list[int]) -> list[NDArray[Any]]:
        batch = np.array([token_ids], np.int64)
        inputs = {"input_ids": batch, "attention_mask": np.ones_like(batch), "token_type_ids": np.zeros_like(batch)}
        return list(self._session.run(output_names, inputs))


def _normalize_and_flatten(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    normalized: NDArray[np.float32] = vectors / np.sqrt((vectors * vectors).sum(axis=1, keepdims=True) / HIDDEN_SIZE)
    return normalized.reshape(1, -1)


def _download_file(name: str) -> Path:
    from huggingface_hub import constants, hf_hub_download

    # The environment variable is read only at import time, and another module may have imported the package already.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    # A file that is cached under a commit hash is returned without a network request.
    return Path(hf_hub_download(REPOSITORY, name, revision=REVISION))


def _serialize_graph_output(name: str) -> bytes:
    """Return a ModelProto whose graph has only the output `name`. Each nested field must be under 128 bytes."""
    content = name.encode()
    for field_number in (_NAME_FIELD, _OUTPUT_FIELD, _GRAPH_FIELD):
        content = bytes([field_number << 3 | 2, len(content)]) + content
    return content
