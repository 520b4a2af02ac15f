import pytest

from reheard.repair.rendering import WordEdit, render_edits
from reheard.text.normalization import tokenize_with_offsets
from reheard.transcript import apply_edits


@pytest.mark.parametrize(
    ("hypothesis", "word_edits", "expected"),
    [
        ("Oh bow, please.  Oh bow!", [(0, 2, "oboe"), (3, 5, "oboe")], "Oboe, please.  Oboe!"),
        ("RENT AN OH BOW", [(2, 4, "oboe")], "RENT AN OBOE"),
        ("Can eye come?", [(1, 2, "i")], "Can I come?"),
        ("rent  oboe", [(1, 1, "an")], "rent  an oboe"),
        ("rent an oboe?", [(3, 3, "now")], "rent an oboe now?"),
        ("rent uh, an oboe uh.", [(1, 2, ""), (4, 5, "")], "rent, an oboe."),
        ("uh, rent uh oh bow", [(0, 1, ""), (2, 3, ""), (3, 5, "oboe")], "rent oboe"),
        ("rent a harp", [(1, 2, ""), (2, 2, "a")], "rent a harp"),
        ("Call ack me ink.", [(1, 4, "Acme Inc.")], "Call Acme Inc."),
        ("try yahu and .nut", [(1, 2, "Yahoo!"), (3, 4, ".NET")], "try Yahoo! and .NET"),
    ],
)
def test_word_edits_keep_case_and_spacing(hypothesis, word_edits, expected):
    edits = list(
        render_edits(
            hypothesis, tokenize_with_offsets(hypothesis), [WordEdit(*edit, "fill", 1.0) for edit in word_edits]
        )
    )
    assert apply_edits(hypothesis, edits) == expected
    assert all(edit.text != edit.heard for edit in edits)
