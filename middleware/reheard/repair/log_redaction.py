"""Stops a stored repairer that was trained on unfiltered logs, as in format 1, from proposing private words."""

from collections import Counter
from dataclasses import replace

from reheard.log_filtering import MIN_CONVERSATION_COUNT, ROWS_PER_CONVERSATION, PrivatePhraseFinder
from reheard.ontology import Ontology
from reheard.storage import ComponentState

_MIN_COUNT = MIN_CONVERSATION_COUNT * ROWS_PER_CONVERSATION  # the conversations of the rows are not stored


def redact_state(state: ComponentState) -> ComponentState:
    """Return `state` without the infrequent private words and codes in the tables of its generators.

    The stored corpus does not distinguish logs from examples, so such words of the examples are removed too. Terms are
    kept. A state without logged errors is returned unchanged.
    """
    settings, errors = state.settings, state.settings["logged_errors"]
    if not (errors["reference_counts"] or errors["prompt_log_lifts"]):
        return state
    finder, tokens = PrivatePhraseFinder(Ontology.from_json(settings["ontology"])), settings["tokens"]
    counts = Counter(state.arrays["lm.corpus"].tolist())
    private_words = {
        token
        for token_id, token in enumerate(tokens)
        if token[0] not in "[<" and counts[token_id] < _MIN_COUNT and finder.find_phrases(token)
    }

    def is_public(phrase: str, count: int = _MIN_COUNT) -> bool:
        return private_words.isdisjoint(phrase.split()) and (count >= _MIN_COUNT or not finder.find_code(phrase))

    reference_counts = {
        hypothesis: {text: count for text, count in references.items() if is_public(text, count)}
        for hypothesis, references in errors["reference_counts"].items()
    }
    phrases = settings["infill_phrases"]
    redacted_settings = {
        "infill_phrases": phrases and {phrase: prior for phrase, prior in phrases.items() if is_public(phrase)},
        "logged_errors": errors | {"reference_counts": reference_counts},
    }
    return replace(state, settings=settings | redacted_settings)
