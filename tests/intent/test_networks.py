import numpy as np
import pytest
import torch
from torch.nn import functional

from reheard.intent.cnn_ensemble import CnnEnsemble, log_softmax, pool_by_mean, pool_by_vote
from reheard.intent.cosine_index import QuantizedCosineIndex
from reheard.intent.encoders.phonemes import PhonemeEncoder
from reheard.intent.options import REPRESENTATIONS
from reheard.intent.scorer import Scores
from reheard.intent.training.augmentation import augment_phonemes, compute_phoneme_embeddings
from reheard.intent.training.config import DEFAULT_CONFIG, CnnConfig
from reheard.intent.training.networks import PhonemeCnn, TextCnn
from reheard.intent.training.stacking import fit_stacking_classifier
from reheard.phonetics.lexicon import PHONEMES

PHONEME_CONFIG = CnnConfig((2, 3, 5), 6, dropout=0.5, embedding_size=4)
TEXTS = ["renew my loan", "", "a", "what time do you close on the first of May"]


@pytest.fixture(autouse=True)
def torch_seed():
    torch.manual_seed(0)


def assert_numpy_matches_torch(network, inputs, embedding_rows=None):
    torch.nn.init.normal_(network.conv_bias)
    ensemble = CnnEnsemble(network.export_weights(), pool_by_mean, embedding_rows)
    expected = network.eval()(inputs).log_softmax(dim=1).detach().numpy()
    assert np.array([ensemble.score_intents(sequence) for sequence in inputs]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_numpy_phoneme_cnn_matches_padded_torch_batch(representation):
    encoder = PhonemeEncoder(representation)
    network = PhonemeCnn(PHONEME_CONFIG, encoder.embedding_rows, 3)
    assert_numpy_matches_torch(network, [encoder.encode(text) for text in TEXTS], encoder.embedding_rows)


@pytest.mark.parametrize("kernel_widths", [(1,), (3, 4, 5)])
def test_numpy_word_cnn_matches_padded_torch_batch(kernel_widths):
    inputs = [torch.randn(length, 7).numpy() for length in (0, 1, 4, 9)]
    assert_numpy_matches_torch(TextCnn(CnnConfig(kernel_widths, 5, dropout=0.5), 7, 3), inputs)


def test_activation_table_matches_conv1d_values_and_gradients():
    encoder = PhonemeEncoder("two_channels")
    network, symbols = PhonemeCnn(PHONEME_CONFIG, encoder.embedding_rows, 3), encoder.encode(TEXTS[-1])
    vectors = network.embedding[network.embedding_rows].flatten(1)[symbols.tolist()]
    kernels = (network.conv_weight * network.kernel_mask).permute(2, 1, 0)
    expected = functional.conv1d(vectors.T, kernels, padding=4).amax(dim=1)
    actual = network.compute_max_activations([symbols])[0]
    torch.testing.assert_close(actual, expected)
    parameters = [network.embedding, network.conv_weight]
    torch.testing.assert_close(*(torch.autograd.grad(output.sum(), parameters) for output in (actual, expected)))


def test_exported_weights_are_independent_of_later_updates():
    network = TextCnn(CnnConfig((1,), 5, dropout=0.0), 7, 3)
    checkpoint = network.export_weights()
    torch.nn.init.ones_(network.conv_bias)
    assert checkpoint.conv_bias.tolist() == [[0.0] * 5]


def test_quantized_index_approximates_cosine_similarity():
    vectors = np.random.default_rng(0).standard_t(5, (200, 384))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    similarities = QuantizedCosineIndex(vectors).compute_similarities(vectors[0])
    assert similarities == pytest.approx(vectors @ vectors[0], abs=0.01)


def test_vote_pooling_follows_majority_and_mean_pooling_follows_confident_member():
    logits = np.array([[1.0, 0.0], [1.0, 0.0], [0.0, 9.0]])
    assert pool_by_vote(logits) == pytest.approx([2 / 3, 1 / 3])
    assert pool_by_mean(logits).argmax() == 1


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_augmentation_changes_some_phonemes_without_mutating_inputs(representation):
    encoder = PhonemeEncoder(representation)
    sequences = [encoder.encode(text).copy() for text in TEXTS * 100]
    original_symbols = np.concatenate(sequences)
    augmented = augment_phonemes(sequences, encoder.encode("nothing to do with it"), np.random.default_rng(0))
    assert np.array_equal(np.concatenate(sequences), original_symbols)
    assert list(map(len, augmented)) == list(map(len, sequences))
    assert 0.1 < np.mean(np.concatenate(augmented) != original_symbols) < 0.25
    assert np.concatenate(augmented).max() < len(encoder.embedding_rows)


def test_confusable_phonemes_have_similar_initial_embeddings():
    m, n, s = compute_phoneme_embeddings(24)[[PHONEMES.index(name) for name in ("M", "N", "S")]]
    assert m @ n > m @ s


def test_stacking_recovers_generating_weights_and_scope():
    rng = np.random.default_rng(0)
    in_scope = [Scores(*rng.normal(0, 2, (5, 4)), max_similarity=0.8) for _ in range(3000)]
    held_out = [
        (scores, rng.choice(4, p=np.exp(log_softmax(0.3 * scores.words + 1.2 * scores.phonemes))))
        for scores in in_scope
    ]
    out_of_scope = [scores._replace(max_similarity=0.2) for scores in in_scope[:100]]
    stack = fit_stacking_classifier(held_out, out_of_scope, DEFAULT_CONFIG.stacking)
    assert stack.combination_weights == pytest.approx([0.3, 1.2, 0, 0, 0], abs=0.08)
    assert stack.predict_probabilities(in_scope[0]).sum() > 0.95
    assert stack.predict_probabilities(out_of_scope[0]).sum() < 0.05
