"""Train the packaged confidence model on the practice bots and their recorded errors.

python scripts/train_confidence_model.py
"""

import math
import random
from concurrent.futures import ProcessPoolExecutor

import safetensors.numpy
from practice_bots import load_bots
from practice_tasks import generate_bot_tasks, generate_general_tasks

from reheard.optimizer import seed_torch
from reheard.repair.confidence_model import PRETRAINED_MODEL_PATH
from reheard.repair.training.confidence_model import ConfidenceExample, train_confidence_model
from reheard.repair.training.labelling import label_candidates

TREE_COUNT, LEARNING_RATE = 500, 0.08
MIN_COINED_NAME_COST = 8.0
CLOSED_CLASS_LOG_UNSEEN_MASS = math.log(0.04)


def label_source(index: int) -> list[ConfidenceExample]:
    """Return the examples of the bot at `index`, or of the general sentences if it is -1."""
    bots, rng = load_bots(), random.Random(index)
    tasks = generate_general_tasks(rng) if index < 0 else generate_bot_tasks(bots.pop(index), bots, rng)
    with seed_torch(0):
        return [
            example._replace(weight=compute_weight(example, sample.kind, is_general=index < 0))
            for task in tasks
            for sample in task.samples
            for example in label_candidates(task.resources, [(sample.transcript, sample.reference)])
        ]


def compute_weight(example: ConfidenceExample, kind: str, is_general: bool) -> float:
    """Correct general text is rarer here than in use, and a variant of a closed menu's item more frequent."""
    features = example.features
    if kind == "sibling" and features.original_is_unknown and features.phonetic_cost < MIN_COINED_NAME_COST:
        return 0.0  # a coined name this close to a term is a misspelling of it, not another name
    is_menu_variant = features.class_log_unseen_mass < CLOSED_CLASS_LOG_UNSEEN_MASS and features.matched_phoneme_count
    return 2.0 if is_general and kind == "correct" else 0.25 if is_menu_variant and example.outcome.harmful else 1.0


def main() -> None:
    with ProcessPoolExecutor() as executor:
        examples = [item for items in executor.map(label_source, range(-1, len(load_bots()))) for item in items]
    examples = [example for example in examples if example.weight]
    model = train_confidence_model(examples, None, TREE_COUNT, LEARNING_RATE, seed=0)
    safetensors.numpy.save_file(model.arrays, PRETRAINED_MODEL_PATH, {"feature_names": " ".join(model.feature_names)})
    print(f"Trained on {len(examples):,} candidates.")


if __name__ == "__main__":
    main()
