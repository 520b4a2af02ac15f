"""The default preset's inference cascade, which runs each expensive stage only if the previous result is uncertain."""

import math
from collections.abc import Mapping

import numpy as np

from reheard.intent import channels
from reheard.intent.cnn_ensemble import Floats
from reheard.intent.scorer import Scorer
from reheard.intent.stacking import StackingClassifier
from reheard.text.nbest import estimate_relative_posteriors
from reheard.transcript import Transcript

MAX_ALTERNATIVES = 10
_NBEST_SKIP_PROBABILITY = 0.98  # the N-best list rarely changes a prediction above this, and most predictions are
# The transformer layers cost more than all other stages together, and rarely change a prediction above these.
_EARLY_EXIT_PROBABILITY, _EARLY_EXIT_ODDS, _EARLY_EXIT_IN_SCOPE_PROBABILITY = 0.45, 4.0, 0.7
_STATIC_STAGE_WEIGHT = 0.2  # in the geometric mean with the contextual stage
_EXACT_MATCH_LOGIT_BIAS = 6.0


def predict_with_cascade(
    text: str, transcript: Transcript, scorer: Scorer, stacks: Mapping[str, StackingClassifier]
) -> Floats:
    """Return each intent's probability for `transcript`, whose repaired text is `text`.

    Only `text` goes through the word encoder. For the other hypotheses, phonemes are nearly as informative.
    `stacks` maps each usable word channel to its stacking classifier.
    """
    first_channel = channels.STATIC_TOKENS if channels.STATIC_TOKENS in stacks else channels.WORDS
    stack = stacks[first_channel]
    scores = scorer.compute_scores(text, transcript, first_channel)
    weights = compute_hypothesis_weights(transcript, text)
    if len(weights) == 1 and (exact_matches := scorer.encoders.gazetteer.match_examples(text)).any():
        # The bias cannot be learned, because the stacking classifier is fitted on held-out examples only.
        return stack.predict_probabilities(scores._replace(max_similarity=1.0), _EXACT_MATCH_LOGIT_BIAS * exact_matches)
    probabilities = stack.predict_probabilities(scores)
    if len(weights) > 1 and probabilities.max() < _NBEST_SKIP_PROBABILITY:
        phoneme_scores = np.array(
            [scores.phonemes if hypothesis == text else scorer.score_phonemes(hypothesis) for hypothesis in weights]
        )
        scores = scores._replace(phonemes=list(weights.values()) @ phoneme_scores / sum(weights.values()))
        probabilities = stack.predict_probabilities(scores)
    if first_channel == channels.WORDS:
        return probabilities
    if _can_exit_early(probabilities):
        # For these messages, the static stage's out-of-scope probability is about twice the contextual stage's.
        return probabilities / math.sqrt(probabilities.sum())
    contextual = stacks[channels.WORDS].predict_probabilities(scorer.rescore_words(scores, text, channels.WORDS))
    combined = probabilities**_STATIC_STAGE_WEIGHT * contextual ** (1 - _STATIC_STAGE_WEIGHT)
    # Static embeddings do not capture paraphrases, so the contextual stage alone sets the in-scope probability.
    return combined * float(contextual.sum() / combined.sum())


def compute_hypothesis_weights(transcript: Transcript, repaired_text: str) -> dict[str, float]:
    """Return each distinct hypothesis with its weight, which is 1 for `repaired_text` and `transcript.text`."""
    alternatives = transcript.alternatives[:MAX_ALTERNATIVES]
    posteriors = estimate_relative_posteriors([alternative.score for alternative in alternatives])
    weights = {repaired_text: 1.0, transcript.text: 1.0}
    for alternative, posterior in zip(alternatives, posteriors, strict=True):
        weights.setdefault(alternative.text, posterior)
    return weights


def _can_exit_early(probabilities: Floats) -> bool:
    second_best, best = sorted([0.0, *probabilities.tolist()])[-2:]
    return bool(
        best > max(_EARLY_EXIT_PROBABILITY, _EARLY_EXIT_ODDS * second_best)
        and probabilities.sum() > _EARLY_EXIT_IN_SCOPE_PROBABILITY
    )
