"""Selects the training examples that a model retains for similarity features."""

from collections.abc import Sequence

import numpy as np

from reheard.intent.cnn_ensemble import Floats
from reheard.intent.example_store import ExampleStore, pool_embedding
from reheard.intent.scorer import Encoders
from reheard.intent.training.dataset import IntentExample

# Each message is compared with every stored example, so their total is bounded, except where intents would get too few.
_MAX_STORED_EXAMPLES, _MIN_STORED_PER_INTENT = 2500, 10


def build_example_store(
    examples: Sequence[IntentExample], encoders: Encoders, intent_log_prior: Floats
) -> ExampleStore:
    """Return a store of each intent's first distinct `examples`, embedded by each word channel of `encoders`.

    `intent_log_prior` has one value for each intent, and is stored unchanged.
    """
    distinct_texts: list[dict[str, None]] = [{} for _ in intent_log_prior]
    for example in examples:
        distinct_texts[example.intent_id][example.text] = None
    counts = list(map(len, distinct_texts))
    limit = max(counts)
    while limit > _MIN_STORED_PER_INTENT and sum(min(limit, count) for count in counts) > _MAX_STORED_EXAMPLES:
        limit = limit * 9 // 10
    texts = [text for intent_texts in distinct_texts for text in list(intent_texts)[:limit]]
    # An unpronounceable example, such as an emoji, gets a zero vector, which is similar to nothing.
    embeddings = {
        channel: np.array([pool_embedding(encode(text)) * bool(len(encoders.encode_phonemes(text))) for text in texts])
        for channel, encode in encoders.word_channels.items()
    }
    return ExampleStore(embeddings, np.cumsum([0, *(min(limit, count) for count in counts[:-1])]), intent_log_prior)


def estimate_intent_log_prior(examples: Sequence[IntentExample], intent_count: int) -> Floats:
    """Return the smoothed log frequency in `examples` of each of `intent_count` intents."""
    counts = np.bincount([example.intent_id for example in examples], minlength=intent_count) + 1.0
    log_prior: Floats = np.log(0.9 * counts / counts.sum() + 0.1 / intent_count)
    return log_prior
