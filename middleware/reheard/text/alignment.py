"""Character-level alignment of a reference with a hypothesis."""

from collections import Counter

from rapidfuzz.distance import Levenshtein

from reheard.text.normalization import tokenize_with_offsets


def align_span(reference: str, start: int, end: int, hypothesis: str) -> tuple[int, int] | None:
    """Return the span of `hypothesis` that aligns with `reference[start:end]`, or None if it was deleted.

    The alignment is over characters, because a long word is often recognized as several short ones. A hypothesis word
    belongs to the span if most of its aligned characters do.
    """
    reference_words, hypothesis_words = tokenize_with_offsets(reference), tokenize_with_offsets(hypothesis)
    reference_characters, hypothesis_characters = (
        "".join(f"{word.text} " for word in words) for words in (reference_words, hypothesis_words)
    )
    is_in_span = [start <= word.start < end for word in reference_words for _ in f"{word.text} "]
    word_indexes = [index for index, word in enumerate(hypothesis_words) for _ in f"{word.text} "]
    votes: Counter[int] = Counter()
    for block in Levenshtein.opcodes(reference_characters, hypothesis_characters):
        if block.tag in ("equal", "replace"):
            for offset in range(block.src_end - block.src_start):
                if hypothesis_characters[block.dest_start + offset] != " ":
                    votes[word_indexes[block.dest_start + offset]] += 1 if is_in_span[block.src_start + offset] else -1
    aligned_words = [hypothesis_words[index] for index, vote in votes.items() if vote > 0]
    return (aligned_words[0].start, aligned_words[-1].end) if aligned_words else None
