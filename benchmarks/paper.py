"""Replicates the experiment of Stiff, Serai and Fosler-Lussier (2019) on `home`, and runs the `paper` preset once."""

import argparse
import functools
import json
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from tables import write_table

from reheard.evaluation.metrics import Prediction, score_predictions
from reheard.intent import IntentClassifier, IntentOptions, channels
from reheard.intent.cnn_ensemble import CnnEnsemble, CnnWeights, pool_by_vote
from reheard.intent.encoders.word_vectors import StaticVectors
from reheard.intent.gazetteer import GazetteerFeatures
from reheard.intent.scorer import Encoders
from reheard.intent.training.config import PAPER_CONFIG
from reheard.intent.training.dataset import build_examples
from reheard.intent.training.strategies import PaperTraining
from reheard.intent.training.trainer import Trainer
from reheard.io.utterances import read_rows
from reheard.ontology import read_nlu

SEEDS = (0, 1, 2)
# (phoneme representation, sampling rate)
CONDITIONS = [("plain", 0.0), ("plain", 0.2), ("plain", 0.5), ("boundaries", 0.0), ("two_channels", 0.0)]
# The grid trains 120 networks, so it uses fewer kernels and simulated hypotheses than the paper.
GRID_STRATEGY = PaperTraining(
    replace(
        PAPER_CONFIG,
        phoneme_cnn=replace(PAPER_CONFIG.phoneme_cnn, kernels_per_width=50),
        word_cnn=replace(PAPER_CONFIG.word_cnn, kernels_per_width=40),
        max_simulated_hypotheses=10,
    )
)
GRID_EPOCHS = 20
COMMAND = "python benchmarks/paper.py CORPORA"


def load_or_compute(cache_path, compute):
    if not cache_path.exists():
        cache_path.write_text(json.dumps(compute()))
    return json.loads(cache_path.read_text())


def compute_accuracies(predict_intent, rows):
    """Return the intent accuracy on the references of `rows`, and on their hypotheses."""
    return [
        score_predictions(rows, [Prediction(text, predict_intent(text)) for text in texts])["intent"]
        for texts in ([row.reference for row in rows], [row.transcript.text for row in rows])
    ]


class GridExperiment:
    def __init__(self, corpus_directory, vectors, cache_directory):
        self.data = read_nlu(corpus_directory / "nlu.yml")
        self.rows = list(read_rows(corpus_directory / "dev.jsonl"))
        self.word_encoder, self.cache_directory = StaticVectors.fetch(vectors), cache_directory
        self.get_examples = functools.cache(self._build_examples)

    def _build_examples(self, seed, is_augmented):
        intents, examples = build_examples(self.data.examples, [], seed)
        return intents, GRID_STRATEGY.add_simulated_hypotheses(examples, seed) if is_augmented else examples

    def run_trial(self, representation, sampling_rate, seed):
        """Return the accuracies of the phoneme ensemble, the word ensemble and their combination."""
        options = IntentOptions("paper", GRID_EPOCHS, sampling_rate, representation, random_seed=seed)
        intents, examples = self.get_examples(seed, sampling_rate > 0)
        encoders = Encoders.create(self.word_encoder, GazetteerFeatures.fit(self.data, intents), representation)
        trainer = Trainer(intents, examples, encoders, options, GRID_STRATEGY)
        # The word ensemble is independent of the phoneme representation, so those conditions share it.
        word_weights_path = self.cache_directory / f"words-cnn-{sampling_rate}-{seed}.safetensors"
        if not word_weights_path.exists():
            save_file(trainer.train_channel(channels.WORDS).to_arrays(), word_weights_path)
        word_weights = CnnWeights.from_arrays(load_file(word_weights_path))
        model = trainer.build_model(
            {channels.WORDS: word_weights, channels.PHONEMES: trainer.train_channel(channels.PHONEMES)}
        )
        word_ensemble, classifier = CnnEnsemble(word_weights, pool_by_vote), IntentClassifier(model)
        predictors = [
            lambda text: intents[model.scorer.score_phonemes(text).argmax()],
            lambda text: intents[word_ensemble.score_intents(self.word_encoder.encode(text)).argmax()],
            lambda text: classifier.classify(text).name,
        ]
        return [compute_accuracies(predict_intent, self.rows) for predict_intent in predictors]

    def build_table_row(self, representation, sampling_rate):
        trials = [
            load_or_compute(
                self.cache_directory / f"{representation}-{sampling_rate}-{seed}.json",
                functools.partial(self.run_trial, representation, sampling_rate, seed),
            )
            for seed in SEEDS
        ]
        means, deviations = np.mean(trials, axis=0), np.std(trials, axis=0, ddof=1)
        hypothesis_cells = [f"{means[system, 1]:.1f} ± {deviations[system, 1]:.1f}" for system in range(3)]
        reference_cells = [f"{means[system, 0]:.1f}" for system in (1, 2)]
        return [representation, f"{sampling_rate:.0%}", *hypothesis_cells, *reference_cells]


def run_full_preset(corpus_directory, rows, vectors):
    """Return the table cells of the full-size preset: its two accuracies and its training CPU seconds."""
    start = time.process_time()
    classifier = IntentClassifier.train(corpus_directory / "nlu.yml", preset="paper", vectors=vectors)
    seconds = time.process_time() - start
    accuracies = compute_accuracies(lambda text: classifier.classify(text).name, rows)
    return [*(f"{accuracy:.1f}" for accuracy in accuracies), round(seconds)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--vectors", help="a word2vec file or a spaCy model; en_core_web_lg by default")
    parser.add_argument("--work", type=Path, default=Path("build/paper"), help="the cache of finished trials")
    arguments = parser.parse_args()
    corpus_directory = arguments.corpora / "home"
    arguments.work.mkdir(parents=True, exist_ok=True)
    grid = GridExperiment(corpus_directory, arguments.vectors, arguments.work)
    header = [
        "Representation",
        "Sampling",
        "Phonemes, hypothesis",
        "Words, hypothesis",
        "Both, hypothesis",
        "Words, reference",
        "Both, reference",
    ]
    write_table("paper", COMMAND, header, [grid.build_table_row(*condition) for condition in CONDITIONS])
    run_preset = functools.partial(run_full_preset, corpus_directory, grid.rows, arguments.vectors)
    preset_row = ["paper", *load_or_compute(arguments.work / "preset.json", run_preset)]
    write_table("paper-preset", COMMAND, ["Preset", "Reference", "Hypothesis", "Training, CPU s"], [preset_row])


if __name__ == "__main__":
    main()
