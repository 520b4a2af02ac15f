"""Migration of the classifier's state from format 1 to format 2. Only the keys of the arrays change."""

from reheard.storage.state import ComponentState

_CNN_GROUPS = {
    "words": "words_cnn",
    "glance": "static_tokens_cnn",
    "phonemes": "phonemes_cnn",
    "prompts": "dialogue_cnn",
}
_CNN_NAMES = {
    "embedding": "embedding",
    "kernels": "conv_weight",
    "bias": "conv_bias",
    "output": "output_weight",
    "output_bias": "output_bias",
}
_KEYS = {
    **{
        f"{old_group}.{old_name}": f"{group}.{name}"
        for old_group, group in _CNN_GROUPS.items()
        for old_name, name in _CNN_NAMES.items()
    },
    "stack.mix": "words_stack.combination_weights",
    "stack.scope": "words_stack.in_scope_weights",
    "glance_stack.mix": "static_tokens_stack.combination_weights",
    "glance_stack.scope": "static_tokens_stack.in_scope_weights",
    "examples.meanings": "examples.words_embeddings",
    "examples.glances": "examples.static_tokens_embeddings",
    "examples.starts": "examples.intent_offsets",
    "examples.usual": "examples.intent_log_prior",
    "cues.examples": "gazetteer.example_hashes",
    "cues.shares": "gazetteer.entity_rates",
    "cues.sizes": "gazetteer.term_counts",
    "cues.listed": "gazetteer.lookup_tables",
    # The default preset's encoder.
    "reader.model": "encoder.model",
    "reader.tokenizer": "encoder.tokenizer",
    # The paper preset's encoder.
    "reader.words": "encoder.vocabulary",
    "reader.rows": "encoder.row_indexes",
    "reader.table": "encoder.vectors",
}


def migrate_state(state: ComponentState) -> ComponentState:
    """Return the format-2 equivalent of a format-1 `state`."""
    return ComponentState(state.settings, {_KEYS.get(key, key): array for key, array in state.arrays.items()})
