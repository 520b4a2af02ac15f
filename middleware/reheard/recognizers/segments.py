"""Combines the N-best lists of consecutive segments into one transcript."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, islice

from reheard.transcript import Alternative, Transcript

MAX_NBEST_SIZE = 10


def join_segments(segments: Iterable[Sequence[Alternative]]) -> Transcript:
    """Return the transcript of a turn whose `segments` are each an N-best list, best first.

    The score of a concatenation is the sum of its segments' scores. The transcript's alternatives are the
    `MAX_NBEST_SIZE` best distinct concatenations.
    """
    beam = {"": 0.0}
    for nbest in filter(None, segments):
        # A service's ranking is more reliable than its scores, so each score is capped at the previous one.
        scores = list(accumulate((hypothesis.score or 0 for hypothesis in nbest), min))
        extensions = [
            (f"{prefix} {hypothesis.text}".strip(), prefix_score + score)
            for prefix, prefix_score in beam.items()
            for hypothesis, score in zip(nbest, scores, strict=True)
        ]
        best_scores: dict[str, float] = {}
        for text, score in sorted(extensions, key=lambda extension: -extension[1]):
            best_scores.setdefault(text, score)
        beam = dict(islice(best_scores.items(), MAX_NBEST_SIZE))
    best_text = next(iter(beam))
    alternatives = tuple(Alternative(text, round(score, 4)) for text, score in beam.items() if text)
    return Transcript(best_text, alternatives if best_text else ())
