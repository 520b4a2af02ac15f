import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from reheard import Model
from reheard.cli import main

EXECUTABLE_PATH = str(Path(sys.executable).with_name("reheard"))


def test_repair_prints_repaired_text(music_shop_directory, capsys):
    assert main(["repair", "--model", str(music_shop_directory), "I would like to rent a clarinett"]) == 0
    assert capsys.readouterr().out == "I would like to rent a clarinet\n"


def test_repair_explain_prints_candidate_edits(music_shop_directory, capsys):
    assert main(["repair", "--model", str(music_shop_directory), "--explain", "I would like to rent a clarinett"]) == 0
    assert "'clarinett' → 'clarinet'" in capsys.readouterr().out


def test_repair_json_explanation_lists_proposals(capsys):
    assert main(["repair", "--json", "--explain", "--hint", "glockenspiel", "play the glockenspeel for me"]) == 0
    proposal = json.loads(capsys.readouterr().out)["proposals"][0]
    assert list(proposal) == ["heard", "text", "step", "confidence", "risk", "verdict", "evidence"]


def test_repair_rows_prints_one_json_line_per_row(music_shop_directory, write_file, capsys):
    rows = write_file("rows.csv", "id;heard\r\nx;my fiddle is broken\r\ny;\r\n")
    assert main(["repair", "--model", str(music_shop_directory), "--rows", str(rows)]) == 0
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert (first["id"], first["intent"], second["text"]) == ("x", "mend", "")
    assert first["entities"] == [{"entity": "instrument", "value": "violin", "start": 3, "end": 9}]


def test_hint_option_applies_to_rows(write_file, capsys):
    rows = write_file("rows.jsonl", '{"heard": "play the glockenspeel for me"}')
    assert main(["repair", "--rows", str(rows), "--hint", "glockenspiel"]) == 0
    assert json.loads(capsys.readouterr().out)["text"] == "play the glockenspiel for me"


@pytest.mark.parametrize(
    ("command_line", "expected_error"),
    [
        ("repair --model missing hello", "missing: there is no such model"),
        ("repair --model . hello", "contains no model.reheard"),
        ("repair --model terms.txt hello", "terms.txt: the model is damaged, or is not a model"),
        ("repair --rows terms.txt", "terms.txt, line 1: each line must be one JSON object"),
        ("train --out model", "nothing to train on"),
        ("train --data terms.txt --out model", "terms.txt: contains no NLU data"),
        ("train --ontology missing.csv --out model", "missing.csv: cannot be read"),
        ("train --ontology terms.txt --caution 2 --out model", "`caution` must be"),
        (f"repair --hint {'a' * 201} hello", "201 characters in a hint"),
        (f"repair --json --hint {'a' * 201} hello", "201 characters in a hint"),
        (f"repair --rows rows.jsonl --hint {'a' * 201}", "201 characters in a hint"),
    ],
)
def test_invalid_input_exits_with_status_2_and_one_error_line(
    write_file, monkeypatch, capsys, command_line, expected_error
):
    monkeypatch.chdir(write_file("terms.txt", "oboe\n").parent)
    write_file("rows.jsonl", '{"heard": "hello"}')
    assert main(command_line.split()) == 2
    output = capsys.readouterr()
    (line,) = output.err.splitlines()
    assert not output.out
    assert expected_error in line and not Path("model").exists()


@pytest.mark.parametrize("output_directory", ["terms.txt", "terms.txt/model"])
def test_unwritable_output_directory_is_rejected_before_training(write_file, monkeypatch, capsys, output_directory):
    monkeypatch.chdir(write_file("terms.txt", "oboe\n").parent)
    monkeypatch.delattr(Model, "train")
    assert main(["train", "--ontology", "terms.txt", "--out", output_directory]) == 2
    assert "cannot be saved there: Not a directory" in capsys.readouterr().err


def test_unencodable_character_is_escaped():
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = subprocess.run([EXECUTABLE_PATH, "repair", "/é"], capture_output=True, text=True, env=environment)
    assert (result.returncode, result.stdout, result.stderr) == (0, "/\\xe9\n", "")


def test_broken_pipe_exits_with_status_141():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor, "w") as pipe:
        result = subprocess.run([EXECUTABLE_PATH, "repair", "/hello"], stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (141, "")


def test_help_does_not_import_numpy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", EXECUTABLE_PATH, "--help"], capture_output=True, text=True
    )
    assert "repair" in result.stdout and "numpy" not in result.stderr
