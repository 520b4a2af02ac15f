"""Adapts the pretrained confidence model to one bot's logs, by cross-validation."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tqdm import tqdm

from reheard.io.utterances import LabelledUtterance
from reheard.ontology import Example, Ontology
from reheard.optimizer import seed_torch
from reheard.repair.confidence_model import ConfidenceModel
from reheard.repair.options import RepairOptions
from reheard.repair.resources import RepairResources
from reheard.repair.training.confidence_model import ConfidenceExample, train_confidence_model
from reheard.repair.training.labelling import label_candidates
from reheard.repair.training.resources import fit_resources
from reheard.text.normalization import Words, normalize_to_words
from reheard.transcript import Transcript

_FOLD_COUNT = 4
_MAX_LOG_COUNT = 10_000
_TREE_COUNT, _LEARNING_RATE = 80, 0.06
_MIN_LOG_COUNT, _FULL_ADAPTATION_LOG_COUNT = 100, 2000
_UNLISTED_FRACTION = 0.15


def fit_repair_models(
    ontology: Ontology, examples: Sequence[Example], logs: Sequence[LabelledUtterance], options: RepairOptions
) -> tuple[RepairResources, ConfidenceModel]:
    """Return the resources fitted to all the data, and the confidence model, adapted if there are enough `logs`."""
    with seed_torch(options.random_seed):
        model = ConfidenceModel.load_pretrained()
        if len(logs) >= _MIN_LOG_COUNT and (held_out := list(_label_held_out_logs(ontology, examples, logs, options))):
            tree_count = round(_TREE_COUNT * min(len(logs) / _FULL_ADAPTATION_LOG_COUNT, 1))
            model = train_confidence_model(held_out, model, tree_count, _LEARNING_RATE, options.random_seed)
        return fit_resources(ontology, examples, options, logs), model


def _label_held_out_logs(
    ontology: Ontology, examples: Sequence[Example], logs: Sequence[LabelledUtterance], options: RepairOptions
) -> Iterator[ConfidenceExample]:
    rng = random.Random(options.random_seed)
    shuffled = rng.sample(logs, len(logs))
    for fold in tqdm(range(_FOLD_COUNT), "Adapting the confidence model", disable=None):
        held_out = shuffled[fold:_MAX_LOG_COUNT:_FOLD_COUNT]
        train_logs = [row for index, row in enumerate(shuffled) if index % _FOLD_COUNT != fold]
        # Developers copy logged sentences into their examples, which would leak the held-out references.
        leaked = set(map(_get_reference, held_out)) - set(map(_get_reference, train_logs))
        train_examples = [example for example in examples if normalize_to_words(example.text) not in leaked]
        # Logs rarely contain unlisted names, so some terms are dropped to create them.
        terms = tuple(term for term in ontology.terms if rng.random() >= _UNLISTED_FRACTION)
        resources = fit_resources(replace(ontology, terms=terms), train_examples, options, train_logs)
        yield from label_candidates(resources, ((row.transcript, row.reference or "") for row in held_out))
        # Reviewed logs overrepresent errors, so the references also serve as correct hypotheses.
        references = dict.fromkeys(row.reference or "" for row in held_out)
        yield from label_candidates(resources, ((Transcript(text), text) for text in references))


def _get_reference(row: LabelledUtterance) -> Words:
    return normalize_to_words(row.reference or "")
