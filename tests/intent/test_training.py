import json
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from reheard import ReheardError, Transcript, storage
from reheard.intent import IntentClassifier
from reheard.intent.encoders import minilm
from reheard.intent.training.dataset import IntentExample, build_examples
from reheard.io.utterances import LabelledUtterance
from reheard.ontology import Example, NluData
from reheard.simulator import load_general_words
from reheard.storage import ComponentState, prefix_arrays

STORED_MODELS = Path(__file__).parents[1] / "stored"


def build_nlu_data(**texts_by_intent):
    return NluData(tuple(Example(text, intent) for intent, texts in texts_by_intent.items() for text in texts))


def find_differing_arrays(classifier, other_classifier):
    arrays, other_arrays = classifier.to_state().arrays, other_classifier.to_state().arrays
    return {key for key in arrays | other_arrays if not np.array_equal(arrays.get(key), other_arrays.get(key))}


def test_seed_determines_model_and_torch_state_is_restored(library_data):
    rng_state, thread_count = torch.get_rng_state(), torch.get_num_threads()
    classifier = IntentClassifier.train(library_data, epochs=1, random_seed=4)
    assert torch.equal(torch.get_rng_state(), rng_state) and torch.get_num_threads() == thread_count
    reordered_data = replace(library_data, examples=library_data.examples[::-1])
    assert not find_differing_arrays(classifier, IntentClassifier.train(reordered_data, epochs=1, random_seed=4))
    reseeded = IntentClassifier.train(library_data, epochs=1, random_seed=5)
    assert "phonemes_cnn.conv_weight" in find_differing_arrays(classifier, reseeded)


def test_simulated_hypotheses_are_sampled_by_rate_and_likelihood():
    example = IntentExample("loan", 0, None, simulated_hypotheses=("lone", "own"), likelihoods=(0.75, 0.25))
    rng = np.random.default_rng(0)
    counts = Counter(example.sample_text(0.2, rng) for _ in range(10_000))
    assert [counts[text] / 10_000 for text in ("loan", "lone", "own")] == pytest.approx([0.8, 0.15, 0.05], abs=0.01)
    assert {example.sample_text(0.0, rng) for _ in range(100)} == {"loan"}


def test_every_intent_has_an_example_that_is_never_held_out(library_data):
    for seed in range(10):
        intents, examples = build_examples(library_data.examples, [], seed)
        assert {example.intent_id for example in examples if example.fold is None} == set(range(len(intents)))


def test_single_example_model_detects_out_of_scope_text():
    classifier = IntentClassifier.train(build_nlu_data(renew=["renew my loan"]), epochs=1)
    assert classifier.classify("please renew the loan").confidence > 0.8
    assert classifier.classify("the volcano erupted at dawn").confidence < 0.3


def test_unpronounceable_examples_are_classified():
    classifier = IntentClassifier.train(build_nlu_data(approve=["👍"], refuse=["👎", "?!"]), epochs=1)
    assert [classifier.classify(text).name for text in ("👍", "👎", "?!")] == ["approve", "refuse", "refuse"]


def test_long_tail_of_359_intents_is_learned():
    topics = random.Random(0).sample([word for word in list(load_general_words())[2000:8000] if len(word) > 6], 359)
    prefixes = ["tell me about {}", "any {} lately", "do you have {}", "how is the {}", "is there {}", "{} please"]
    suffixes = ["", " today", " at home", " at work", " this week", " my friend"]
    templates = [prefix + suffix for suffix in suffixes for prefix in prefixes]
    texts_by_intent = {
        topic: [template.format(topic) for template in templates[: 1 + 90 // rank]]
        for rank, topic in enumerate(topics, 1)
    }
    classifier = IntentClassifier.train(build_nlu_data(**texts_by_intent), epochs=15)
    assert np.mean([classifier.classify(f"what about the {topic}").name == topic for topic in topics[100:]]) > 0.85


def test_fine_tuning_starts_from_base_weights(library_classifier, library_data):
    rng_state = torch.get_rng_state()
    fine_tuned = IntentClassifier.train(library_data, start_from=library_classifier, epochs=0)
    assert not find_differing_arrays(library_classifier, fine_tuned)
    assert torch.equal(torch.get_rng_state(), rng_state)


def test_fine_tuning_adds_and_removes_intents(library_classifier, library_data):
    added = build_nlu_data(access=["is there a wheelchair ramp", "do you have a lift", "can a wheelchair get in"])
    retained_examples = [example for example in library_data.examples if example.intent != "fines"]
    data = replace(library_data, examples=(*retained_examples, *added.examples))
    fine_tuned = IntentClassifier.train(data, start_from=library_classifier, epochs=4)
    assert "fines" in library_classifier.intents and "fines" not in fine_tuned.intents
    assert fine_tuned.classify("where is the ramp for wheelchairs").name == "access"
    assert fine_tuned.classify("re new my lone").name == "renew"


def test_fine_tuning_rejects_changed_representation(library_classifier, library_data):
    with pytest.raises(ReheardError, match=r"`representation` cannot change .* 'plain', not 'boundaries'"):
        IntentClassifier.train(library_data, start_from=library_classifier, representation="boundaries")


def test_fine_tuning_trains_channel_that_base_model_lacks(library_classifier, library_data):
    state = library_classifier.to_state()
    arrays = {key: array for key, array in state.arrays.items() if "static_tokens" not in key}
    assert len(arrays) < len(state.arrays)
    base = IntentClassifier.from_state(ComponentState(state.settings, arrays))
    fine_tuned = IntentClassifier.train(library_data, start_from=base, epochs=4)
    assert fine_tuned.to_state().arrays.keys() == state.arrays.keys()
    assert fine_tuned.classify("re new my lone").name == "renew"


@pytest.mark.parametrize(
    ("channel", "slices"),
    [
        ("phonemes", {"conv_weight": np.s_[:, :3]}),
        ("phonemes", {"conv_weight": np.s_[:, :, :16], "embedding": np.s_[..., :16]}),
        ("words", {"conv_weight": np.s_[..., :8], "conv_bias": np.s_[:, :8], "output_weight": np.s_[:, :8]}),
        ("static_tokens", dict.fromkeys(("conv_weight", "conv_bias", "output_weight", "output_bias"), np.s_[:2])),
    ],
    ids=["kernel_width", "embedding_size", "kernel_count", "member_count"],
)
def test_fine_tuning_rejects_different_network_shape(library_classifier, library_data, channel, slices):
    state = library_classifier.to_state()
    group = state.get_group(f"{channel}_cnn")
    sliced = prefix_arrays(f"{channel}_cnn", {name: group[name][index] for name, index in slices.items()})
    base = IntentClassifier.from_state(ComponentState(state.settings, state.arrays | sliced))
    with pytest.raises(ReheardError, match=f"cannot be fine-tuned: its `{channel}` networks .* Train a new model"):
        IntentClassifier.train(library_data, start_from=base)


@pytest.mark.parametrize("directory_name", ["format-1", "format-1-glance"])
def test_fine_tuning_rejects_narrow_format_1_model(library_classifier, library_data, directory_name):
    state = storage.load_component(STORED_MODELS / directory_name, "classifier")
    state.arrays.update(prefix_arrays("encoder", library_classifier.to_state().get_group("encoder")))
    base = IntentClassifier.from_state(state)
    with pytest.raises(ReheardError, match=r"cannot be fine-tuned: .* \(2, 1, 1536, 16\), .* \(5, 1, 1536, 128\)"):
        IntentClassifier.train(library_data, start_from=base)


def test_logs_train_recognizer_errors_and_dialogue_context(library_data, tmp_path, caplog):
    rows = [
        {"heard": "mine please", "said": "my fine please", "intent": "fines", "prompt": "Anything to settle?"},
        {"heard": "mine please", "said": "renew mine please", "intent": "renew", "prompt": "Two loans are due."},
        {"heard": "canoe", "said": "renew", "intent": "renew", "prompt": "Hello."},
        {"heard": "quack", "said": "quack", "intent": "duck"},
        {"heard": "canoe", "intent": "fines"},  # without a reference, the intent is an unverified prediction
    ]
    (log_path := tmp_path / "logs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows * 80))
    IntentClassifier.train(library_data, logs=[log_path]).save(tmp_path)
    classifier = IntentClassifier.load(tmp_path)
    for row in rows[:3]:
        assert classifier.classify(Transcript(row["heard"], prompt=row["prompt"])).name == row["intent"]
    assert "duck" in caplog.text and "duck" not in classifier.intents


def test_in_memory_logs_give_same_model_as_log_file(tmp_path):
    data = build_nlu_data(renew=["renew my loan"], fines=["pay my fine"])
    rows = [LabelledUtterance(index, Transcript("canoe"), "renew", "renew") for index in range(10)]
    (log_path := tmp_path / "logs.jsonl").write_text("".join(json.dumps(row.to_json()) + "\n" for row in rows))
    classifier = IntentClassifier.train(data, rows, epochs=1)
    assert not find_differing_arrays(classifier, IntentClassifier.train(data, log_path, epochs=1))
    assert find_differing_arrays(classifier, IntentClassifier.train(data, epochs=1))


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"epoch": 3}, "no option `epoch`"),
        ({"preset": "best"}, "`preset` must be default or paper"),
        ({"epochs": 2.5}, "`epochs` must be a non-negative integer, not 2.5"),
        ({"sampling_rate": 20}, "`sampling_rate` must be from 0 to 1"),
        ({"random_seed": -1}, "`random_seed` must be"),
        ({"vectors": "en_core_web_lg"}, "requires `preset: paper`"),
        ({"encoder": "no/such/directory"}, "set the option `encoder` to a directory"),
        ({"preset": "paper", "vectors": "no_such_model"}, "no_such_model: no word vectors"),
    ],
)
def test_invalid_option_error_names_the_option(library_data, options, expected_message):
    with pytest.raises(ReheardError, match=expected_message):
        IntentClassifier.train(library_data, **options)


def test_data_without_intents_is_rejected():
    with pytest.raises(ReheardError, match="at least one example"):
        IntentClassifier.train(NluData((Example("a sentence", None),)))


def test_encoder_loads_from_directory_without_download(library_classifier, tmp_path, monkeypatch):
    for key, file_name in minilm.FILES.items():
        (tmp_path / file_name).parent.mkdir(exist_ok=True)
        library_classifier.to_state().arrays[f"encoder.{key}"].tofile(tmp_path / file_name)
    monkeypatch.setattr(minilm, "_download_file", pytest.fail)
    classifier = IntentClassifier.train(build_nlu_data(yes=["yes"], no=["no"]), epochs=1, encoder=str(tmp_path))
    assert classifier.classify("yes indeed").name == "yes"
