from reheard import Alternative
from reheard.recognizers.segments import join_segments


def test_segment_nbest_lists_are_combined_by_descending_score():
    first, second = [Alternative("two", 5), Alternative("to", 4)], [Alternative("teas", 9), Alternative("tease", 6)]
    transcript = join_segments([first, [], [Alternative("", 0)], second])
    assert [entry.text for entry in transcript.alternatives] == ["two teas", "to teas", "two tease", "to tease"]
    assert transcript.text == "two teas"


def test_recognizer_ranking_overrides_scores():
    assert join_segments([[Alternative("two", 0.4), Alternative("to", 0.9)]]).text == "two"
