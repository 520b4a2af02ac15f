"""Generates the changes that other N-best entries make: part of the `map` step."""

from collections.abc import Iterator

from reheard.lm import background
from reheard.repair.candidates import CandidateEdit
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.text.normalization import Words

_MAX_EDIT_WORD_COUNT = 8


class NBestGenerator:
    """Proposes each difference from an N-best entry, and all of one entry's differences together."""

    def generate_candidates(self, hypothesis: WorkingHypothesis) -> Iterator[CandidateEdit]:
        """Yield the edits for `hypothesis`, each with the posterior of its N-best entry."""
        nbest = hypothesis.utterance.nbest
        for entry_words, differences in hypothesis.nbest_alignment.differences.items():
            first, last = differences[0], differences[-1]
            combined = [(first[0], last[1], first[2], last[3])] if len(differences) > 1 else []
            for start, end, entry_start, entry_end in differences + combined:
                words = entry_words[entry_start:entry_end]
                # An out-of-vocabulary word in a lower-ranked entry is only a phonetic spelling.
                if max(end - start, len(words)) > _MAX_EDIT_WORD_COUNT or _contains_oov_word(words, hypothesis):
                    continue
                if edit := hypothesis.create_candidate(
                    start, end, words, "map", (nbest.texts[entry_words], entry_start)
                ):
                    score_gap = nbest.score_gaps.get(entry_words, 0.0)
                    yield edit._replace(nbest_posterior=nbest.posteriors[entry_words], nbest_score_gap=score_gap)


def _contains_oov_word(words: Words, hypothesis: WorkingHypothesis) -> bool:
    """Return whether a word is in none of the background model, the training text, the terms and the hints."""
    lm = hypothesis.lm
    oov_indexes = {i for i, w in enumerate(words) if w not in lm.token_to_id and not background.is_in_vocabulary(w)}
    for terms in (lm.terms, hypothesis.bias.hints) if oov_indexes else ():
        for start, end, _ in terms.matcher.find_all(words) if terms else ():
            oov_indexes.difference_update(range(start, end))
    return bool(oov_indexes)
