"""Migration of the repairer's state from format 1 to format 2."""

import numpy as np

from reheard.storage.state import ComponentState

_ARRAY_KEYS = {
    "text": "lm.corpus",
    "seen": "sentence_hashes",
    "sounds.entries": "pronunciations.entry_indexes",
    "sounds.ends": "pronunciations.ends",
    "sounds.phonemes": "pronunciations.phonemes",
}


def migrate_state(state: ComponentState) -> ComponentState:
    """Return the format-2 equivalent of a format-1 `state`."""
    old_settings, memory = state.settings, state.settings["memory"]
    settings = {
        "ontology": old_settings["ontology"],
        "term_counts": old_settings["uses"],
        "logged_errors": {
            "hypothesis_counts": memory["heard"],
            "reference_counts": memory["said"],
            "prompt_log_lifts": memory["lifts"],
            "nbest_score_scale": memory["score_scale"],
        },
        "has_unfiltered_logs": True,
        "tokens": old_settings["tokens"],
        "inferred_triples": old_settings["inferred_triples"],
        "infill_phrases": old_settings["phrases"],
        "feature_names": None,  # selects the packaged confidence model
        "example_patterns": {"exemptions": [], "answer_intents": {}, "carriers": {}},
        "decision_config": {},  # format 1 stored no costs, so the defaults apply
        "options": old_settings["options"] | {"affirm_intent": None, "deny_intent": None},
        "intents": [],  # format 1 stored the examples' intents only in the classifier
    }
    # A format-1 confidence model has no evidence about unlisted names, and would replace them by listed terms.
    arrays = {_ARRAY_KEYS.get(key, key): array for key, array in state.arrays.items() if not key.startswith("judge.")}
    return ComponentState(settings, arrays | {"example_hashes": np.zeros((2, 0), np.int64)})
