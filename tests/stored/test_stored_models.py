"""Models that earlier releases saved must load, and reproduce their recorded results.

Each format-N* directory holds a small model of that format version, and its results at the time. Never rebuild one.
write_fixture.py writes the fixture for a new format version.
"""

import pytest

from reheard import Model, Transcript, storage

from .write_fixture import STORED_DIRECTORY, read_json_lines, restore_encoder, run_agent, run_model

ROUNDING_TOLERANCE = 2e-4  # the JSON results have four decimal places
# Format 1 was recorded with another estimate of N-best posteriors, which weights the classifier's inputs.
FORMAT_1_NBEST_TOLERANCE = 0.05


def find_fixtures(file_name):
    names = sorted(path.parent.name for path in STORED_DIRECTORY.glob(f"format-*/{file_name}"))
    assert names, f"no fixture contains {file_name}"
    return names


def approximate_floats(value):
    """Return a copy of the JSON `value` whose floats compare within ROUNDING_TOLERANCE."""
    if isinstance(value, dict):
        return {key: approximate_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(approximate_floats, value))
    return pytest.approx(value, abs=ROUNDING_TOLERANCE) if isinstance(value, float) else value


def get_values(result):
    return [(entity["entity"], entity["value"]) for entity in result["entities"] if entity["entity"] != "doubt"]


def check_format_1_values(result, recorded):
    """Format 1 gets today's decisions, so a recorded value may become a doubt. It must not be lost or replaced."""
    doubts, recorded_doubts = (fields.get("repair", fields)["doubts"] for fields in (result, recorded))
    candidates = {text.casefold() for doubt in doubts for text in doubt["candidates"]}
    assert {text.casefold() for doubt in recorded_doubts for text in doubt["candidates"]} <= candidates
    lost_values = {value.casefold() for _, value in set(get_values(recorded)) - set(get_values(result)) if value}
    assert lost_values <= candidates, result
    filled_types = {entity for entity, value in get_values(recorded) if value}
    new_values = set(get_values(result)) - set(get_values(recorded))
    assert not [value for entity, value in new_values if value and entity in filled_types], result


def check_result(fixture_name, result, recorded):
    if fixture_name.startswith("format-1"):
        check_format_1_values(result, recorded)
    else:
        assert result == approximate_floats(recorded)


@pytest.fixture(scope="module", params=find_fixtures("model.tar.gz"))
def rasa_fixture(request, tmp_path_factory):
    """The name of a fixture, the path of its complete Rasa archive, and its recorded results."""
    archive = restore_encoder(STORED_DIRECTORY / request.param, tmp_path_factory.mktemp(request.param))
    records = read_json_lines(STORED_DIRECTORY / request.param / "results.jsonl")
    assert records
    return request.param, archive, records


def test_every_format_version_has_a_stored_model():
    versions = {int(name.split("-")[1]) for name in find_fixtures("model.tar.gz")}
    assert versions == set(range(1, storage.FORMAT_VERSION + 1))


@pytest.mark.parametrize("fixture_name", find_fixtures(storage.FILE_NAME))
def test_model_directory_reproduces_results(fixture_name, tmp_path):
    restore_encoder(STORED_DIRECTORY / fixture_name, tmp_path)
    model, rows = Model.load(tmp_path, strict=True), read_json_lines(STORED_DIRECTORY / fixture_name / "results.jsonl")
    assert rows
    for row in rows:
        result = run_model(model, row)
        assert [[edit["start"], edit["end"], edit["text"]] for edit in result["edits"]] == row["edits"]
        assert [sorted(doubt["candidates"]) for doubt in result["doubts"]] == row["doubts"]
        assert [entity["value"] for entity in result["entities"]] == row["values"]
        assert result["intent"] == row["intent"]


def test_rasa_archive_reproduces_results_in_model(rasa_fixture):
    name, archive, records = rasa_fixture
    model = Model.load(archive, strict=True)
    results = [run_model(model, record["input"]) for record in records]
    for result, record in zip(results, records, strict=True):
        check_result(name, result, record["model"])
    edited = [
        (r["text"], record["model"]["text"])
        for r, record in zip(results, records, strict=True)
        if record["model"]["edits"]
    ]
    assert sum(text == expected for text, expected in edited) >= 0.75 * len(edited) > 0


def test_format_1_classifier_reproduces_confidences(tmp_path):
    directory = STORED_DIRECTORY / "format-1-rasa"
    classifier = Model.load(restore_encoder(directory, tmp_path)).classifier
    records = read_json_lines(directory / "results.jsonl")
    assert records
    for row, expected in ((record["input"], record["model"]) for record in records):
        intent = classifier.classify(Transcript.from_json(row["heard"], row), expected["text"])
        tolerance = FORMAT_1_NBEST_TOLERANCE if "alternatives" in row else ROUNDING_TOLERANCE
        assert (intent.name, intent.confidence) == (
            expected["intent"],
            pytest.approx(expected["confidence"], abs=tolerance),
        )


def test_migrated_model_is_unchanged_by_save(rasa_fixture, tmp_path):
    _, archive, records = rasa_fixture
    model = Model.load(archive, strict=True)
    model.save(tmp_path)
    saved_model = Model.load(tmp_path, strict=True)
    for record in records:
        assert run_model(saved_model, record["input"]) == run_model(model, record["input"])


def test_rasa_archive_reproduces_results_in_agent(rasa_fixture, monkeypatch):
    monkeypatch.setenv("RASA_TELEMETRY_ENABLED", "false")
    name, archive, records = rasa_fixture
    agent = pytest.importorskip("rasa.core.agent", reason="requires Rasa").Agent.load(archive)
    for index, record in enumerate(records):
        result = run_agent(agent, record["input"], str(index))
        check_result(name, result, record["rasa"])
        assert result["responses"]
