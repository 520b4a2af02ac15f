"""Computes the per-intent scores that the stacking classifier combines."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reheard.intent import channels
from reheard.intent.cnn_ensemble import CnnEnsemble, CnnWeights, Floats, MemberPooling
from reheard.intent.cosine_index import QuantizedCosineIndex
from reheard.intent.encoders.dialogue import encode_dialogue_context
from reheard.intent.encoders.phonemes import PhonemeEncoder, is_pronounceable
from reheard.intent.encoders.protocol import EncodeFunction, WordEncoder
from reheard.intent.example_store import ExampleStore, pool_embedding
from reheard.intent.gazetteer import GazetteerFeatures
from reheard.transcript import Transcript

_SIMILARITY_INVERSE_TEMPERATURE = 15.0  # higher values approach the similarity of the nearest example alone


class Scores(NamedTuple):
    """The features of one hypothesis. Each array has one score for each intent.

    Attributes:
        words: The output of a word channel's ensemble.
        phonemes: The output of the phoneme ensemble.
        example_similarity: The log-sum-exp of the scaled cosine similarities to the intent's examples.
        terms: The log likelihood of the matched lookup terms.
        dialogue: The log ratio of the intent's probability in this dialogue context to its prior.
        max_similarity: The cosine similarity to the nearest example of any intent.
    """

    words: Floats
    phonemes: Floats
    example_similarity: Floats
    terms: Floats
    dialogue: Floats
    max_similarity: float


@dataclass(frozen=True)
class Encoders:
    """The feature extractors, which are frozen during CNN training.

    Attributes:
        word_encoder: The pretrained model behind `word_channels`.
        word_channels: The encoding function of each word channel.
        encode_phonemes: The encoding function of the phoneme channel.
        embedding_rows: The embedding rows of each phoneme symbol.
        gazetteer: The exact-match features.
    """

    word_encoder: WordEncoder
    word_channels: Mapping[str, EncodeFunction]
    encode_phonemes: EncodeFunction
    embedding_rows: NDArray[np.int64]
    gazetteer: GazetteerFeatures

    @classmethod
    def create(cls, word_encoder: WordEncoder, gazetteer: GazetteerFeatures, representation: str) -> "Encoders":
        """Return `word_encoder` and `gazetteer` together with a phoneme encoder for `representation`."""
        phoneme_encoder = PhonemeEncoder(representation)
        return cls(
            word_encoder, word_encoder.get_channels(), phoneme_encoder.encode, phoneme_encoder.embedding_rows, gazetteer
        )


class Scorer:
    """Runs the encoders, the CNN ensembles and the example similarity search."""

    def __init__(
        self,
        encoders: Encoders,
        cnn_weights: Mapping[str, CnnWeights],
        examples: ExampleStore,
        pool_members: MemberPooling,
    ) -> None:
        """`cnn_weights` is keyed by channel. The static token and dialogue channels are optional."""
        self.encoders, self.cnn_weights, self.examples = encoders, cnn_weights, examples
        self._ensembles = {
            channel: CnnEnsemble(
                weights, pool_members, encoders.embedding_rows if channel == channels.PHONEMES else None
            )
            for channel, weights in cnn_weights.items()
        }
        self._example_indexes = {
            channel: QuantizedCosineIndex(embeddings) for channel, embeddings in examples.embeddings.items()
        }

    def compute_scores(self, text: str, transcript: Transcript, word_channel: str) -> Scores:
        """Return the features of the hypothesis `text`, using `word_channel` and `transcript`'s dialogue context."""
        phonemes, terms = self.score_phonemes(text), self.encoders.gazetteer.score_terms(text)
        words, example_similarity, max_similarity = self._score_words(text, word_channel)
        return Scores(words, phonemes, example_similarity, terms, self._score_dialogue(transcript), max_similarity)

    def rescore_words(self, scores: Scores, text: str, word_channel: str) -> Scores:
        """Return `scores` with the word and similarity features of `text` recomputed using `word_channel`."""
        words, example_similarity, max_similarity = self._score_words(text, word_channel)
        return scores._replace(words=words, example_similarity=example_similarity, max_similarity=max_similarity)

    def score_phonemes(self, text: str) -> Floats:
        """Return the phoneme ensemble's score for each intent, given `text`."""
        return self._ensembles[channels.PHONEMES].score_intents(self.encoders.encode_phonemes(text))

    def _score_words(self, text: str, channel: str) -> tuple[Floats, Floats, float]:
        vectors = self.encoders.word_channels[channel](text)
        similarities = self._example_indexes[channel].compute_similarities(pool_embedding(vectors))
        example_similarity = np.log(
            np.add.reduceat(np.exp(_SIMILARITY_INVERSE_TEMPERATURE * similarities), self.examples.intent_offsets)
        )
        # The encoder gives nearly the same embedding to all emoji and non-Latin text.
        max_similarity = float(similarities.max()) if is_pronounceable(text) else 0.0
        return self._ensembles[channel].score_intents(vectors), example_similarity, max_similarity

    def _score_dialogue(self, transcript: Transcript) -> Floats:
        ensemble = self._ensembles.get(channels.DIALOGUE)
        if ensemble and len(context := encode_dialogue_context(transcript)):
            log_ratios: Floats = ensemble.score_intents(context) - self.examples.intent_log_prior
            return log_ratios
        return self.encoders.gazetteer.score_slot(transcript.requested_slot)
