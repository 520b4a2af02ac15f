import pytest

from reheard import ReheardError
from reheard.io.text_files import find_files, read_text


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent", "No such file"), ("directory", "Is a directory"), ("t.xlsx", "as CSV"), ("t.rtf", "as plain text")],
)
def test_non_text_file_error_names_path_and_cause(write_file, tmp_path, name, cause):
    write_file("directory/t.txt", "oboe")
    write_file("t.xlsx", b"PK")
    write_file("t.rtf", r"{\rtf1 oboe}")
    with pytest.raises(ReheardError, match=f"{name}: .*{cause}"):
        read_text(tmp_path / name)


def test_find_files_excludes_hidden_files(write_file, tmp_path):
    for name in ("b.CSV", "a/c.csv", "._b.csv", "~$b.csv", ".ipynb_checkpoints/b.csv", "d.csv/e.md"):
        write_file(f".bot/{name}", "")
    assert [file.name for file in find_files(tmp_path / ".bot", [".csv"])] == ["c.csv", "b.CSV"]
