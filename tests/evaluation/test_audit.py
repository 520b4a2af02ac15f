import json

from reheard.evaluation.audit import run_audit
from reheard.evaluation.hypothesis_sources import SimulatorSource
from reheard.io.utterances import read_logs
from reheard.model import Model
from reheard.ontology import read_nlu

TEST_SET = """
nlu:
  - intent: order
    examples: |
      - could you send a [hosta](plant)
      - I need another [magnolia](plant)
      - send me a [magnolia](plant)
"""


def test_training_examples_are_held_out_of_every_source(
    model_directory, nursery_nlu_path, write_file, write_rows, tmp_path, monkeypatch
):
    retrained_models, retrain = [], Model.retrain

    def record_retraining(*arguments):
        retrained_models.append(retrain(*arguments))
        return retrained_models[-1]

    monkeypatch.setattr(Model, "retrain", record_retraining)
    model, data = Model.load(model_directory), read_nlu(nursery_nlu_path)
    # The sentences and the logs repeat every example, so a held-out example could leak through either.
    texts = [example.text for example in data.examples]
    sentences = write_file("sentences.txt", "\n".join([*texts, "roses like sun"]))
    logs = write_rows(*({"heard": text, "said": text} for text in [*texts, "any more"]))
    output_directory = tmp_path / "audit"
    result = run_audit(model, data, output_directory, SimulatorSource([0]), 60, sentences=sentences, logs=logs)
    (retrained,) = retrained_models
    assert retrained.repairer.is_training_sentence("roses like sun")
    assert retrained.repairer.is_training_sentence("any more")
    rows, scores = read_logs(output_directory / "rows.jsonl"), result.evaluation.to_json()
    assert len(rows) == scores["rows"] == 60
    assert any(model.repairer.is_training_sentence(row.reference) for row in rows)
    assert not any(retrained.repairer.is_training_sentence(row.reference) for row in rows)
    term_values = {term.value for term in model.repairer.ontology.terms}
    assert {value for row in rows for _, value in row.entities} == term_values
    assert scores["term_errors_change"] < 0


def test_unseen_examples_are_scored_without_retraining(run_command, write_file, tmp_path):
    data_path, output_directory = write_file("test.yml", TEST_SET), tmp_path / "audit"
    status, stdout, _ = run_command(
        "audit", "--data", data_path, "--out", output_directory, "--quick", "--utterances", 2
    )
    assert status == 0
    assert stdout.startswith("2 utterances from 2 examples, with simulated recognition errors.\n")
    assert "scilla" in stdout.partition("Terms that sound alike")[2]
    references = {row.reference for row in read_logs(output_directory / "rows.jsonl")}
    assert references == {"could you send a hosta", "I need another magnolia"}
    assert json.loads((output_directory / "scores.json").read_text())["rows"] == 2
    assert {path.name for path in output_directory.iterdir()} >= {"report.html", "sounds_like.yml", "test_nlu.yml"}


def test_too_few_examples_to_hold_out_is_an_error(run_command, write_file, tmp_path):
    data_path = write_file("nlu.yml", "nlu:\n- intent: cancel\n  examples: |\n    - cancel my order\n")
    status, _, stderr = run_command("audit", "--data", data_path, "--out", tmp_path / "audit", "--quick")
    assert status == 2
    assert "cannot hold out 20% of 1 examples" in stderr
