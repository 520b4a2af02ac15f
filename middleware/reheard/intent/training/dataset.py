"""Training examples, with their simulated hypotheses and their held-out folds."""

import logging
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from reheard.errors import ReheardError
from reheard.io.utterances import LabelledUtterance
from reheard.ontology import Example
from reheard.phonetics.lexicon import get_pronunciations
from reheard.simulator import Simulator
from reheard.text.normalization import normalize_to_words
from reheard.transcript import Transcript

FOLD_COUNT = 10  # member i holds out fold i, which gives each member its own 90/10 split
# A rare intent is oversampled up to this number of examples, or this fraction of all examples if that is more.
_MIN_EXAMPLE_COUNT, _MIN_EXAMPLE_FRACTION = 3, 0.001
_LOGGED_HYPOTHESIS_RATE = 0.7  # the probability of sampling a logged turn's hypothesis in place of its reference

SimulatedRecognizer = tuple[Simulator, float | None]  # a simulator, and an SNR in dB or None for its default

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class IntentExample:
    """One training example.

    Attributes:
        text: The typed example, or a logged turn's reference.
        intent_id: The index of its intent.
        fold: The index of the member that holds it out. With None, or no such member, all members train on it.
        weight: Its relative sampling weight.
        simulated_hypotheses: Simulated recognizer outputs for `text`.
        likelihoods: The likelihood of each simulated hypothesis.
        logged_transcript: The real recognizer output, for a logged turn.
    """

    text: str
    intent_id: int
    fold: int | None
    weight: float = 1.0
    simulated_hypotheses: tuple[str, ...] = ()
    likelihoods: tuple[float, ...] = ()
    logged_transcript: Transcript | None = None

    def sample_text(self, sampling_rate: float, rng: np.random.Generator, use_nbest: bool = False) -> str:
        """Return `text` or one of its hypotheses, at random.

        A simulated hypothesis is returned with probability `sampling_rate`. With `use_nbest`, a logged turn's
        hypothesis comes from its N-best list, and higher ranks are more probable.
        """
        if self.logged_transcript and rng.random() < _LOGGED_HYPOTHESIS_RATE:
            nbest = self.logged_transcript.alternatives if use_nbest else ()
            return nbest[int(rng.random() ** 2 * len(nbest))].text if nbest else self.logged_transcript.text
        if not self.simulated_hypotheses or rng.random() >= sampling_rate:
            return self.text
        cumulative_likelihoods = list(accumulate(self.likelihoods))
        return self.simulated_hypotheses[bisect_left(cumulative_likelihoods, rng.random() * cumulative_likelihoods[-1])]


def build_examples(
    nlu_examples: Iterable[Example], logs: Sequence[LabelledUtterance], seed: int
) -> tuple[list[str], list[IntentExample]]:
    """Return the sorted intent names, and the training examples of `nlu_examples` and `logs`.

    The result is independent of the order of `nlu_examples`. `seed` determines the folds.

    Raises:
        ReheardError: No example has both an intent and text.
    """
    pairs = sorted(
        {(example.intent, example.text) for example in nlu_examples if example.intent and example.text.strip()},
        key=lambda pair: (len(pair[1]), pair),
    )
    if not pairs:
        raise ReheardError("the intent classifier needs NLU data with at least one example of an intent")
    example_counts = Counter(intent for intent, _ in pairs)
    intent_ids = {intent: index for index, intent in enumerate(sorted(example_counts))}
    # Fill the pronunciation cache, because G2P is faster in one batch.
    get_pronunciations({word for _, text in pairs for word in normalize_to_words(text)})
    # Like the paper's canonical sentences, each intent's shortest example is never held out.
    shortest_texts = dict(reversed(pairs))
    min_count = max(_MIN_EXAMPLE_COUNT, _MIN_EXAMPLE_FRACTION * len(pairs))
    examples = [
        IntentExample(
            text,
            intent_ids[intent],
            fold=None if text == shortest_texts[intent] else _assign_fold(text, seed),
            weight=max(1, min_count / example_counts[intent]),
        )
        for intent, text in pairs
    ]
    if unknown_intents := sorted({row.intent for row in logs if row.intent} - set(intent_ids)):
        logger.warning("Ignoring logged rows whose intent has no NLU examples: %s", ", ".join(unknown_intents))
    # Callers repeat each other's words, so the row id separates duplicates: held-out turns then overlap with the
    # training set as much as future turns will.
    examples += [
        IntentExample(
            row.reference,
            intent_ids[row.intent],
            fold=_assign_fold(f"{row.id} {row.reference}", seed),
            logged_transcript=row.transcript,
        )
        for row in logs
        if row.reference and row.intent in intent_ids
    ]
    return list(intent_ids), examples


def simulate_hypotheses(
    example: IntentExample, recognizers: Sequence[SimulatedRecognizer], max_hypotheses: int
) -> IntentExample:
    """Return `example` with up to `max_hypotheses` simulated hypotheses from each of `recognizers`."""
    hypotheses = [
        hypothesis
        for simulator, snr_db in recognizers
        for hypothesis in simulator.mishear(example.text, snr_db, max_hypotheses)
    ]
    return replace(
        example,
        simulated_hypotheses=tuple(hypothesis.text for hypothesis in hypotheses),
        likelihoods=tuple(hypothesis.likelihood for hypothesis in hypotheses),
    )


def split_examples(
    examples: Sequence[IntentExample], member_index: int
) -> tuple[list[IntentExample], list[IntentExample]]:
    """Return the `examples` that the member at `member_index` trains on, and those that it holds out."""
    return (
        [example for example in examples if example.fold != member_index],
        [example for example in examples if example.fold == member_index],
    )


def _assign_fold(text: str, seed: int) -> int:
    """Use a hash, so that duplicates share a fold and fine-tuning preserves each member's held-out set."""
    return zlib.crc32(f"{seed} {' '.join(normalize_to_words(text))}".encode()) % FOLD_COUNT
