import lightgbm
import numpy as np
import pytest

from reheard import ReheardError
from reheard.repair.confidence_model import LEAF, ConfidenceModel, OutcomeProbabilities
from reheard.repair.decision import DecisionConfig
from reheard.repair.features import FEATURE_NAMES, CandidateFeatures
from reheard.repair.training.confidence_model import ConfidenceExample, train_confidence_model

# One tree for the first output, over a model's only feature: logit -2 up to a score of 0.5, and 2 above it.
STUMP = {
    "roots": np.array([0], np.int32),
    "outputs": np.array([0], np.int32),
    "features": np.array([0, LEAF, LEAF], np.int32),
    "values": np.array([0.5, -2, 2], np.float32),
    "children": np.array([1, 0, 0], np.int32),
}


@pytest.fixture
def examples():
    rows = np.random.default_rng(0).normal(size=(600, len(FEATURE_NAMES))).tolist()
    outcomes = [OutcomeProbabilities(1.0, 0.0, 0.0, 0.0), OutcomeProbabilities(0.0, 1.0, 0.0, 0.0)]
    return [ConfidenceExample(row, outcomes[row.lstm_gain < 0]) for row in map(CandidateFeatures._make, rows)]


def test_stored_model_uses_only_its_own_features(examples):
    features = examples[0].features._replace(total_score=0)
    variants = [features, features._replace(score_margin=50), features._replace(total_score=50)]
    predictions = ConfidenceModel(["total_score"], STUMP).predict_probabilities(variants)
    assert [p.correct for p in predictions] == pytest.approx([0.1192, 0.1192, 0.8808], abs=1e-4)
    assert list(map(sum, predictions)) == pytest.approx([1, 1, 1])


def test_warm_start_keeps_predictions_and_fits_added_features(examples):
    features, stored = [example.features for example in examples], ConfidenceModel(["total_score"], STUMP)
    extended = train_confidence_model(examples, stored, 1, 1e-9, seed=0)
    np.testing.assert_allclose(
        extended.predict_probabilities(features), stored.predict_probabilities(features), atol=1e-6
    )
    predictions = train_confidence_model(examples, stored, 60, 0.2, seed=0).predict_probabilities(features)
    assert np.mean([(p.correct > 0.5) == (f.lstm_gain > 0) for p, f in zip(predictions, features, strict=True)]) > 0.95


def test_compiled_inference_matches_lightgbm(examples, monkeypatch):
    boosters, train = [], lightgbm.train
    monkeypatch.setattr(lightgbm, "train", lambda *arguments: boosters.append(train(*arguments)) or boosters[-1])
    model = train_confidence_model(examples, None, 20, 0.2, seed=0)
    features = np.array([example.features for example in examples], np.float32)
    np.testing.assert_allclose(
        model.predict_logits(features)[:, 0], boosters[0].predict(features, raw_score=True), atol=1e-4
    )


def test_unknown_stored_feature_is_reported():
    with pytest.raises(ReheardError, match="unknown feature `pitch`"):
        ConfidenceModel(["pitch"], STUMP)


@pytest.mark.parametrize(
    ("name", "values"), [("children", [0, 0, 0]), ("children", [2, 0, 0]), ("roots", [3]), ("outputs", [3])]
)
def test_invalid_trees_are_reported(name, values):
    with pytest.raises(ReheardError, match="damaged"):
        ConfidenceModel(["total_score"], STUMP | {name: np.array(values, np.int32)})


def test_decision_config_round_trips_and_defaults_missing_keys():
    config = DecisionConfig(*range(len(DecisionConfig().to_dict())))
    assert DecisionConfig.from_dict(config.to_dict()) == config
    assert DecisionConfig.from_dict({"harm_cost": 9}) == DecisionConfig(harm_cost=9)
