"""Generates LanguageTool's corrections that are phonetically close to the hypothesis: part of the `grammar` step."""

from collections.abc import Iterator

from reheard.phonetics.distance import compute_phonetic_distance
from reheard.repair.candidates import CandidateEdit
from reheard.repair.generators.languagetool_client import LanguageToolClient
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.text.normalization import Words, normalize_to_words

_CATEGORIES = ("GRAMMAR", "CONFUSED_WORDS", "TYPOS", "MISC", "NONSTANDARD_PHRASES")
_IGNORED_ISSUE_TYPES = ("style", "register", "locale-violation")
_MAX_PHONETIC_DISTANCE = 0.34
_MAX_REPLACEMENT_COUNT = 3


class LanguageToolGenerator:
    """Converts the matches of `client` to candidates."""

    def __init__(self, client: LanguageToolClient) -> None:
        self.client = client

    def generate_candidates(self, hypothesis: WorkingHypothesis) -> Iterator[CandidateEdit]:
        """Yield the corrections for `hypothesis`. Only the first round is checked, so a message costs one request."""
        utterance = hypothesis.utterance
        text, words = utterance.transcript.text, utterance.words
        for match in self.client.check_text(text) if hypothesis.tokens is utterance.tokens else ():
            if match.category not in _CATEGORIES or match.rule_issue_type in _IGNORED_ISSUE_TYPES:
                continue
            match_start, match_end = match.offset, match.offset + match.error_length
            indexes = [index for index, word in enumerate(words) if word.start < match_end and match_start < word.end]
            for suggestion in match.replacements[:_MAX_REPLACEMENT_COUNT] if indexes else ():
                start, end = indexes[0], indexes[-1] + 1
                prefix, suffix = text[words[start].start : match_start], text[match_end : words[end - 1].end]
                replacement = normalize_to_words(prefix + suggestion + suffix)
                if _is_phonetically_close(hypothesis.words[start:end], replacement) and (
                    edit := hypothesis.create_candidate(start, end, replacement, "grammar")
                ):
                    yield edit._replace(grammar_rule="languagetool")


def _is_phonetically_close(original: Words, replacement: Words) -> bool:
    """Compare only the words that change, because common words would lower the normalized distance."""
    removed = " ".join(word for word in original if word not in replacement)
    added = " ".join(word for word in replacement if word not in original)
    if not (removed and added):
        return False
    return {removed, added} == {"a", "an"} or compute_phonetic_distance(removed, added) <= _MAX_PHONETIC_DISTANCE
