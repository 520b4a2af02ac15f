"""Estimates a model's accuracy on speech from a bot's text examples, with synthetic speech or simulated errors."""

import json
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from reheard.errors import ReheardError
from reheard.evaluation.audit_sampling import (
    HELD_OUT_FRACTION,
    generate_term_variants,
    select_held_out,
    shuffle_stratified,
)
from reheard.evaluation.evaluator import Evaluation
from reheard.evaluation.hypothesis_sources import HypothesisSource
from reheard.evaluation.metrics import collect_entity_types
from reheard.evaluation.report import write_report
from reheard.evaluation.suggestions import (
    find_confusable_intents,
    find_confusable_terms,
    format_sounds_like_yaml,
    suggest_sounds_like,
)
from reheard.evaluation.summary import Table
from reheard.integrations.rasa.test_data import format_test_data
from reheard.io.text_files import Paths
from reheard.io.utterances import LabelledUtterance, read_logs
from reheard.model import Model
from reheard.ontology import Example, NluData, Term, read_sentences
from reheard.storage import write_atomically
from reheard.text.normalization import normalize_to_words

DEFAULT_UTTERANCE_COUNT = 300
REPORT_FILE = "report.html"
# Above this fraction of unseen examples the data is a test set. Below it, it is the training set with a few changes.
TEST_SET_UNSEEN_FRACTION = 0.5


@dataclass(frozen=True)
class AuditResult:
    """An audit's scores and suggestions. `description` states which utterances and which model were scored."""

    description: str
    evaluation: Evaluation
    suggestions: Sequence[Table]


def run_audit(
    model: Model,
    data: NluData,
    output_directory: Path,
    source: HypothesisSource,
    utterance_count: int = DEFAULT_UTTERANCE_COUNT,
    seed: int = 1,
    sentences: Paths = (),
    logs: Paths = (),
) -> AuditResult:
    """Generate hypotheses for examples that the model has not seen, and score the model on them.

    Args:
        model: The model to audit.
        data: A test set, or the model's training data. In the second case a split is held out, and the scores are
            those of the model retrained without it.
        output_directory: Receives rows.jsonl, test_nlu.yml, sounds_like.yml, scores.json and report.html.
        source: Generates a hypothesis for each reference.
        utterance_count: The number of utterances. Examples are reused with other terms to reach it.
        seed: Seeds the sampling of examples, terms and acoustic conditions.
        sentences: The sentence files that `model` was trained on, for retraining. A model does not store them.
        logs: The log files that `model` was trained on, likewise.

    Raises:
        ReheardError: `data` has too few examples to hold any out, an input is invalid, or `model` is in shadow mode.
    """
    # Read these first: `logs` may be the rows.jsonl that this run overwrites.
    training_sentences, training_logs = read_sentences(sentences), read_logs(logs)
    rng, terms = random.Random(seed), model.repairer.ontology.terms
    examples = [example for example in data.examples if normalize_to_words(example.text)]
    unseen = [example for example in examples if not model.repairer.is_training_sentence(example.text)]
    is_test_set = len(unseen) > TEST_SET_UNSEEN_FRACTION * len(examples)
    selected = shuffle_stratified(unseen, rng) if is_test_set else select_held_out(examples, rng)[:utterance_count]
    if not selected:
        raise ReheardError(
            f"cannot hold out {HELD_OUT_FRACTION:.0%} of {len(examples)} examples and leave one for each intent. "
            "Pass a separate test set as --data"
        )
    references = list(islice(generate_term_variants(selected, terms, rng), utterance_count))
    rows = _generate_rows(references, source, model.get_biasing_phrases(), output_directory, seed)
    _write_text(output_directory / "rows.jsonl", "".join(json.dumps(row.to_json()) + "\n" for row in rows))
    hypotheses = (row.transcript.text for row in rows)
    _write_text(output_directory / "test_nlu.yml", format_test_data(zip(references, hypotheses, strict=True)))

    description = f"{len(rows)} utterances from {min(len(selected), len(rows))} examples, {source}"
    if not is_test_set:
        model = _retrain_without(references, model, data, training_sentences, training_logs)
        description += ", scored on a model retrained without them"
        if not (training_sentences or training_logs):
            description += " (and with no sentences or logs: if yours had any, give --sentences and --logs)"
    evaluation = Evaluation(model, collect_entity_types(rows))
    for index, row in enumerate(rows):
        evaluation.add_row(row, cluster_id=index % len(selected))

    suggested_terms = suggest_sounds_like(evaluation.term_statistics.values(), terms, examples)
    suggestions = _build_suggestion_tables(suggested_terms, terms, examples)
    _write_text(output_directory / "sounds_like.yml", format_sounds_like_yaml(suggested_terms))
    _write_text(output_directory / "scores.json", json.dumps(evaluation.to_json(), indent=1) + "\n")
    write_report(output_directory / REPORT_FILE, f"Audit of {description}", evaluation, suggestions)
    return AuditResult(description, evaluation, suggestions)


def _generate_rows(
    references: Sequence[Example], source: HypothesisSource, hints: Sequence[str], cache_directory: Path, seed: int
) -> list[LabelledUtterance]:
    hypotheses = source.generate_hypotheses([example.text for example in references], hints, cache_directory, seed)
    has_entities = any(example.entities for example in references)
    return [
        LabelledUtterance(
            utterance_id,
            transcript,
            example.text,
            example.intent,
            tuple((entity.entity, entity.value) for entity in example.entities) if has_entities else None,
        )
        for example, (utterance_id, transcript) in zip(references, hypotheses, strict=True)
    ]


def _retrain_without(
    held_out: Iterable[Example],
    model: Model,
    data: NluData,
    sentences: Iterable[str],
    logs: Iterable[LabelledUtterance],
) -> Model:
    """Retrain `model` without the examples, sentences and log rows that have the same words as a `held_out` example."""
    excluded = {normalize_to_words(example.text) for example in held_out}

    def is_retained(text: str) -> bool:
        return normalize_to_words(text) not in excluded

    return model.retrain(
        replace(data, examples=tuple(example for example in data.examples if is_retained(example.text))),
        [Example(sentence) for sentence in sentences if is_retained(sentence)],
        [row for row in logs if is_retained(row.reference or "")],
    )


def _build_suggestion_tables(
    suggested_terms: Sequence[Term], terms: Sequence[Term], examples: Sequence[Example]
) -> list[Table]:
    tables = [
        Table(
            "Sounds to add, ready to paste in sounds_like.yml",
            ["Term", "Sounds like"],
            [[term.text, " / ".join(term.sounds_like)] for term in suggested_terms],
        ),
        Table("Terms that sound alike", ["Term", "Other term"], find_confusable_terms(terms)),
        Table(
            "Intents that sound alike",
            ["Intent", "Example", "Other intent", "Example"],
            find_confusable_intents(examples),
        ),
    ]
    return [table for table in tables if table.rows]


def _write_text(path: Path, text: str) -> None:
    with write_atomically(path) as file:
        file.write(text.encode())
