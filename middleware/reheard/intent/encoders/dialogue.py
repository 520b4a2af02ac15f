"""Encodes the dialogue context: the words of the bot's last prompt, and the requested slot."""

import zlib

import numpy as np
from numpy.typing import NDArray

from reheard.text.normalization import normalize_to_words
from reheard.transcript import Transcript

HASH_BUCKET_COUNT = 512
_MAX_PROMPT_CHARACTERS = 500  # counted from the end, which contains the question


def encode_dialogue_context(transcript: Transcript) -> NDArray[np.float32]:
    """Return a hashed bag of words as one row, or zero rows if `transcript` has no prompt or requested slot."""
    tokens = [*normalize_to_words((transcript.prompt or "")[-_MAX_PROMPT_CHARACTERS:])]
    if transcript.requested_slot:
        tokens.append(f"slot {transcript.requested_slot!a}")
    features = np.zeros((int(bool(tokens)), HASH_BUCKET_COUNT), np.float32)
    features[:, [zlib.crc32(token.encode()) % HASH_BUCKET_COUNT for token in tokens]] = 1
    return features
