import json
from dataclasses import replace

import pytest

from reheard import Alternative, Environment, ReheardError, Transcript
from reheard.io.utterances import LabelledUtterance, read_logs, read_rows

FULL_ROW = LabelledUtterance(
    "a",
    Transcript(
        " an oh bow", (Alternative("an oboe", -2.0),), Environment("cafe", 5.0), ("oboe",), "Which?", "kind", None
    ),
    "an oboe",
    "rent",
    (("instrument", "oboe"),),
    ("oboe",),
    line=1,
)


def test_row_round_trips_through_json_lines(write_file):
    assert list(read_rows(write_file("r.jsonl", json.dumps(FULL_ROW.to_json())))) == [FULL_ROW]


def test_row_round_trips_through_csv(write_file):
    cells = {name: value if isinstance(value, str) else json.dumps(value) for name, value in FULL_ROW.to_json().items()}
    quoted_row = ";".join('"' + cell.replace('"', '""') + '"' for cell in cells.values())
    content = f"\ufeff{';'.join(cells).upper()}\r\n{quoted_row}\r\n"
    assert list(read_rows(write_file("r.CSV", content))) == [replace(FULL_ROW, line=2)]


def test_csv_booleans_and_formula_escapes_are_decoded(write_file):
    rows = read_rows(write_file("r.csv", "heard,spoken,said\n'=1+1,FALSE,'tis\n,TRUE,hello\n"))
    assert [(row.transcript.text, row.transcript.spoken, row.reference) for row in rows] == [
        ("=1+1", False, "'tis"),
        ("", True, "hello"),
    ]


def test_byte_order_marks_and_empty_lines_are_skipped(write_file):
    content = '\ufeff{"heard": "a"}\r\n\r\n\ufeff\n\ufeff{"Heard": "b\u2028c", "audio": "b.wav", "said": null}'
    path = write_file("r.jsonl", content)
    assert [(row.id, row.line, row.transcript.text, row.audio) for row in read_rows(path)] == [
        (1, 1, "a", None),
        (2, 4, "b\u2028c", path.with_name("b.wav")),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"heard": "a"', "not valid JSON"),
        ("[", "one complete object per line"),
        ('["a"]', "one JSON object"),
        ("heard\tsaid", "needs the suffix .csv"),
        ('{"heard": "a", "hint": ["oboe"]}', "unknown field `hint`. Did you mean `hints`"),
        pytest.param('{"a":' * 100_000, "not valid JSON", id="deep_nesting"),
        ('{"text": "a"}', "no `heard`"),
        ('{"heard": 7}', "`heard` must be a string"),
        ('{"heard": "a", "id": NaN}', "`id` must be"),
        ('{"heard": "a", "spoken": 0}', "`spoken` must be"),
        ('{"heard": "a", "hints": "oboe"}', "`hints` must be a list"),
        ('{"heard": "a", "rare": [1]}', "`rare` must be"),
        ('{"heard": "a", "entities": [{"entity": "x"}]}', "`entities` must be"),
        pytest.param(
            json.dumps({"heard": "a" * 5001}), "5,001 characters; the limit is 5,000", id="overlong_hypothesis"
        ),
        pytest.param(json.dumps({"heard": "a", "said": "a" * 5001}), "`said` is limited", id="overlong_reference"),
    ],
)
def test_rows_are_yielded_until_error_that_names_line(write_file, line, cause):
    rows = read_rows(write_file("r.jsonl", f'{{"heard": "fine"}}\n{line}\n'))
    assert next(rows).transcript.text == "fine"
    with pytest.raises(ReheardError, match=rf"r\.jsonl, line 2: .*{cause}"):
        next(rows)


def test_misspelled_column_is_rejected_and_unrelated_columns_are_ignored(write_file):
    with pytest.raises(ReheardError, match=r"line 1: unknown column `intnet`\. Did you mean `intent`"):
        list(read_rows(write_file("r.csv", "heard,intnet\na,rent\n")))
    content = "heard,uid,sid,paid,sentiment,content,intent_id,prompt_id,requested_at,points\na,1,2,3,4,5,6,7,8,9\n"
    assert list(read_rows(write_file("r.csv", content))) == [LabelledUtterance(1, Transcript("a"), line=2)]


def test_read_logs_skips_rows_without_reference(write_file):
    assert [row.reference for row in read_logs(write_file("a.csv", "heard,said\na, \nb,bee\n"))] == ["bee"]
    with pytest.raises(ReheardError, match=r"b\.csv: no row has `said`"):
        read_logs([write_file("b.csv", "heard,said\na,\n")])


def test_read_logs_accepts_paths_and_in_memory_rows(write_file):
    path = write_file("a.csv", "heard,said\nb,bee\n")
    sources = iter([FULL_ROW, str(path), replace(FULL_ROW, reference=" "), path])
    assert [row.reference for row in read_logs(sources)] == ["an oboe", "bee", "bee"]
    assert read_logs(FULL_ROW) == [FULL_ROW]
    assert read_logs([]) == []


def test_read_logs_rejects_in_memory_rows_without_any_reference():
    with pytest.raises(ReheardError, match="no in-memory row of `logs` has a `reference`"):
        read_logs([replace(FULL_ROW, reference=None)])
