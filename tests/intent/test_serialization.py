import os
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest

from reheard import ReheardError
from reheard.intent import IntentClassifier, IntentOptions
from reheard.intent.cnn_ensemble import CnnWeights
from reheard.intent.encoders.word_vectors import StaticVectors
from reheard.storage import ComponentState
from reheard.storage.migrations.classifier_v1 import migrate_state

CNN_NAMES = ("conv_weight", "conv_bias", "output_weight", "output_bias")


def test_stored_keys_match_format_2(library_classifier):
    expected_names = {
        "encoder": ("model", "tokenizer"),
        "gazetteer": ("lookup_tables", "term_counts", "entity_rates", "example_hashes"),
        "examples": ("words_embeddings", "static_tokens_embeddings", "intent_offsets", "intent_log_prior"),
        "words_cnn": CNN_NAMES,
        "static_tokens_cnn": CNN_NAMES,
        "phonemes_cnn": (*CNN_NAMES, "embedding"),
        "words_stack": ("combination_weights", "in_scope_weights"),
        "static_tokens_stack": ("combination_weights", "in_scope_weights"),
    }
    expected_keys = {f"{group}.{name}" for group, names in expected_names.items() for name in names}
    assert library_classifier.to_state().arrays.keys() == expected_keys


def test_options_serializer_covers_every_field():
    options = IntentOptions("paper", 3, 0.1, "boundaries", "vectors.txt", "encoder", 7)
    assert len(options.to_dict()) == len(fields(IntentOptions))
    assert IntentOptions.from_dict(options.to_dict()) == options


def test_migration_maps_word_vectors_and_dialogue_channel():
    """The stored format-1 models have neither of these."""
    arrays = {
        "reader.words": np.frombuffer(b"loan fine", np.uint8),
        "reader.rows": np.array([2, 1], np.int32),
        "reader.table": np.array([[0, 0], [1, 2], [3, 4]], np.float16),
        "prompts.kernels": np.array([1.0]),
        "prompts.bias": np.array([2.0]),
        "prompts.output": np.array([3.0]),
        "prompts.output_bias": np.array([4.0]),
    }
    state = migrate_state(ComponentState({}, arrays))
    assert StaticVectors(state.get_group("encoder")).encode("loan or fine").tolist() == [[3, 4], [0, 0], [1, 2]]
    assert CnnWeights.from_arrays(state.get_group("dialogue_cnn")) == CnnWeights(1.0, 2.0, 3.0, 4.0)


def test_saved_classifier_serves_without_torch_cache_or_network(library_classifier, tmp_path):
    library_classifier.save(tmp_path)
    script = (
        "import sys, reheard; print(reheard.IntentClassifier.load(sys.argv[1]).classify('re new Bicycle Thieves'));"
        "assert not {'torch', 'sklearn', 'transformers', 'huggingface_hub', 'spacy'} & set(sys.modules)"
    )
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path], env=environment, text=True)
    assert output.strip() == str(library_classifier.classify("re new Bicycle Thieves"))


@pytest.mark.parametrize(
    "key",
    [
        "words_cnn.conv_weight",
        "words_cnn.output_weight",
        "static_tokens_cnn.conv_weight",
        "examples.intent_offsets",
        "examples.static_tokens_embeddings",
        "words_stack.combination_weights",
        "gazetteer.lookup_tables",
        "encoder.model",
    ],
)
def test_truncated_array_is_rejected_at_load(library_classifier, key):
    state = library_classifier.to_state()
    with pytest.raises(ReheardError, match="damaged"):
        IntentClassifier.from_state(ComponentState(state.settings, state.arrays | {key: state.arrays[key][..., :-3]}))


@pytest.mark.parametrize("key", ["phonemes_cnn.embedding", "words_stack.in_scope_weights", "examples.words_embeddings"])
def test_missing_array_is_rejected_at_load(library_classifier, key):
    state = library_classifier.to_state()
    del state.arrays[key]
    with pytest.raises(ReheardError, match="damaged"):
        IntentClassifier.from_state(state)


def test_intent_count_mismatch_is_rejected_at_load(library_classifier):
    state = library_classifier.to_state()
    state.settings["intents"].pop()
    with pytest.raises(ReheardError, match="8 outputs for 7 intents"):
        IntentClassifier.from_state(state)
