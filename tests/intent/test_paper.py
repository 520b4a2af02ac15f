from collections import Counter

import numpy as np

from reheard.intent import IntentClassifier
from reheard.intent.training import loop
from reheard.intent.training.dataset import IntentExample
from reheard.text.normalization import normalize_to_words


def test_paper_preset_has_published_shapes_and_clean_validation_sets(library_data, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    words = sorted({word for example in library_data.examples for word in normalize_to_words(example.text)})
    lines = [f"{word} {' '.join(map(str, rng.normal(0, 0.3, 300)))}\n" for word in words]
    (vectors_path := tmp_path / "vectors.txt").write_text(f"{len(words)} 300\n{''.join(lines)}")
    validation_sets, compute_accuracy = set(), loop._compute_accuracy

    def record_validation_set(network, examples, encode_examples, batch_size):
        validation_sets.add(frozenset(example.text for example in examples))
        assert any(example.simulated_hypotheses for example in examples)
        clean_inputs = encode_examples([IntentExample(example.text, 0, None) for example in examples], rng)
        np.testing.assert_equal(encode_examples(examples, None), clean_inputs)
        return compute_accuracy(network, examples, encode_examples, batch_size)

    monkeypatch.setattr(loop, "_compute_accuracy", record_validation_set)
    IntentClassifier.train(library_data, preset="paper", vectors=str(vectors_path), epochs=6).save(tmp_path)
    vectors_path.unlink()
    classifier = IntentClassifier.load(tmp_path)

    assert len(validation_sets) == 5
    assert sum(map(len, validation_sets)) == len(frozenset().union(*validation_sets))
    arrays = classifier.to_state().arrays
    for channel, widths, kernels_per_width, input_size in [
        ("phonemes", range(2, 7), 400, 16),
        ("words", range(3, 6), 300, 300),
    ]:
        conv_weight = arrays[f"{channel}_cnn.conv_weight"]
        assert conv_weight.shape == (5, max(widths), input_size, kernels_per_width * len(widths))
        assert Counter(conv_weight[0].any(axis=1).sum(axis=0)) == dict.fromkeys(widths, kernels_per_width)
    is_correct = [classifier.classify(example.text).name == example.intent for example in library_data.examples]
    assert np.mean(is_correct) > 0.7
