import pytest

from reheard import ReheardError
from reheard.io.csv_tables import read_table
from reheard.io.text_files import MAX_LINE_CHARACTERS

EXPECTED_ROWS = [{"term": "Café, Noir", "sounds_like": "nwar"}, {"term": "oboe", "sounds_like": ""}]


@pytest.mark.parametrize(
    "content",
    [
        'term,sounds_like\n"Café, Noir",nwar\noboe,\n',
        '\ufeffterm,sounds_like\r\n"Café, Noir",nwar\r\noboe\r\n',
        'term,sounds_like\r"Café, Noir",nwar\roboe,',
        "sep=;\nTerm;Sounds like\nCafé, Noir;nwar\n;\noboe;\n;\n",
        "Our terms, by Ann\n\n TERM \tSOUNDS-LIKE\nCafé, Noir\tnwar\n\noboe\t\n",
        '"term", "sounds_like"\n"Café, Noir", "nwar"\n"term", "sounds_like"\n"oboe", ""\n',
        'term,"notes, if any",sounds_like\n"Café, Noir",,nwar\noboe,"two\nlines",\n',
        'term;"a, b, c, d";sounds_like\nCafé, Noir;;nwar\noboe;;\n',
        '```csv\nterm,sounds_like\n"Café, Noir",nwar\noboe,\n```\n',
        'term,sounds_like,,\n"Café, Noir",nwar,,\noboe,,,\n',
        'Term,\nDrinks,term\nterm,sounds_like\n"Café, Noir",nwar\noboe,\n',
        'term,sounds_like\n"Café, Noir",nwar\n\ufeffsounds_like,term\n,oboe\n',
    ],
)
def test_csv_dialects_parse_to_same_rows(write_file, content):
    rows = read_table(write_file("t.csv", content), "term", ["sounds_like"])
    assert [{name: row[name] for name in EXPECTED_ROWS[0]} for _, row in rows] == EXPECTED_ROWS


@pytest.mark.parametrize(("name", "directive"), [("t.tsv", ""), ("t.csv", "sep=;\n")])
def test_single_column_uses_delimiter_from_suffix_or_directive(write_file, name, directive):
    rows = read_table(write_file(name, f"{directive}term\nSmith, John\n"), "term")
    assert [row for _, row in rows] == [{"term": "Smith, John"}]


def test_row_line_number_is_its_first_line(write_file):
    assert [line for line, _ in read_table(write_file("t.csv", 'Title\nterm\n"a\nb"\n\nc\n'), "term")] == [3, 6]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name\noboe\n", "line 1: no header with a `term` column"),
        ("", "line 1: no header"),
        ("term,Term\n", "line 1: duplicate column `term`"),
        ("term,soundslike\n", "line 1: unknown column `soundslike`. Did you mean `sounds_like`"),
        ("term\noboe\nSmith, John\n", "line 3: more cells than the header"),
        ("term,entity\noboe;wind\n", "line 2: the row is a single cell that contains ';'"),
        ('term,entity\n"oboe,wind"\n', "line 2: the row is a single cell that contains ','"),
        ("term,notes\noboe,#N/A\n#NAME?,\n", "line 3: `term` is a spreadsheet formula error"),
        ('term\noboe\n"viola\nharp\n', "line 3: a double quote"),
        ("term\nCafé\n".encode("cp1252"), "line 2: this is not UTF-8"),
        ("term\noboe\n".encode("utf-16"), "line 1: this is not UTF-8"),
        pytest.param("term\n" + "x" * MAX_LINE_CHARACTERS, "line 2: a line is limited", id="overlong_line"),
    ],
)
def test_invalid_table_error_names_line_and_cause(write_file, content, message):
    with pytest.raises(ReheardError, match=rf"t\.csv, {message}"):
        list(read_table(write_file("t.csv", content), "term", ["sounds_like"]))
