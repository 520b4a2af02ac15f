"""Generates corrections of articles, wh-words, homophones and agreement: the `grammar` step."""

import functools
import importlib.util
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from reheard.lm import background
from reheard.phonetics.lexicon import VOWEL_COUNT, load_dictionary
from reheard.repair.candidates import ARTICLE_RULE, CandidateEdit
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.text.normalization import CARDINALS, FUNCTION_WORDS, Words

SPACY_MODEL = "en_core_web_sm"

# Tagging takes longer than the rest of a repair, so it only verifies edits that both language models favour.
_MIN_BACKGROUND_GAIN, _MIN_DOMAIN_GAIN = 2.5, 1.0
_TAGGER_CONTEXT_WORD_COUNT = 5  # on each side


class GrammarRule(NamedTuple):
    """Applies if the tags of the previous word, `replacement` and the next word match `tag_pattern`."""

    name: str
    replacement: str
    tag_pattern: str


# Replacement: (the words that it may replace, the tag pattern).
_WH_WORDS = {
    "which": ("witch", r"(?!DT|JJ|PRP\$)\S+ WDT (NN|VB|JJ|CD|IN|MD)"),
    "what": ("watt wot", r"(?!DT|CD)\S+ W(P|DT) (NN|VB|IN|MD|PRP|DT)"),
    "where": ("wear ware were we're", r"(\^|VB\S*|IN|CC) WRB (VB[ZPD]|MD|PRP|DT|TO)"),
    "when": ("wen win", r"(\^|VB\S*|IN|CC) WRB (VB[ZPD]|MD|PRP|DT)"),
    "why": ("y", r"(\^|VB\S*|CC) WRB (VB[ZPD]|MD|PRP)"),
    "whether": ("weather", r"(VB\S*|PRP|JJ) IN (PRP|DT|EX|CC|TO)"),
    "whose": ("who's", r"\S+ WP\$ NN"),
    "who's": ("whose", r"\S+ WP (VBG|DT|IN|RB)"),
}
_HOMOPHONES = {
    "there": ("their they're", r"(\S+ EX (VB|MD)|VB\S* (EX|RB) (DT|\$))"),
    "their": ("there they're", r"(?!VB[ZP])\S+ PRP\$ (NN|JJ)"),
    "they're": ("there their", r"\S+ PRP (VBG|VBN|RB)"),
    "your": ("you're", r"\S+ PRP\$ NN"),
    "you're": ("your", r"\S+ PRP (VBG|DT|RB|IN)"),
    "its": ("it's", r"(IN|VB\S*|CC) PRP\$ (NN|JJ)"),
    "it's": ("its", r"\S+ PRP (VBG|DT|RB|IN|JJ)"),
    "than": ("then", r"(JJR|RBR) IN (?!\$)"),
    "too": ("to two", r"\S+ RB (JJ|RB)"),
    "to": ("too two", r"\S+ (TO VB|IN (DT|PRP))"),
    "for": ("four fore", r"\S+ IN (DT|PRP)"),
    "have": ("of", r"MD VB VBN"),
    "our": ("are hour", r"IN PRP\$ (NN|JJ)"),
    "are": ("our hour", r"(NNS|PRP|WRB|WP|EX) VBP (?!NN)"),
    "hear": ("here", r"(TO|MD|PRP) VBP? (DT|PRP|NN|IN)"),
    "here": ("hear", r"(VBZ|VBP|IN) RB \S+"),
    "buy": ("by bye", r"(TO|MD|PRP) VBP? (DT|NN|CD|PRP)"),
    "write": ("right", r"(TO|MD|\^) VB (DT|PRP)"),
    "weather": ("whether", r"(DT|POS) NN \S+"),
}
_SUBSTITUTION_RULES: dict[str, list[GrammarRule]] = {}
for _name, _table in (("wh-word", _WH_WORDS), ("homophone", _HOMOPHONES)):
    for _replacement, (_originals, _tag_pattern) in _table.items():
        for _original in _originals.split():
            _SUBSTITUTION_RULES.setdefault(_original, []).append(GrammarRule(_name, _replacement, _tag_pattern))

# Words that determine the inflection of the next word.
_PLURAL_TRIGGERS = CARDINALS - {"one"} | {"these", "those", "several", "many", "both", "few"}
_SINGULAR_TRIGGERS = frozenset({"a", "an", "each", "every", "another", "this"})
_PARTICIPLE_TRIGGERS = frozenset({"is", "are", "was", "were", "be", "been", "being", "has", "have", "had"})
_INFINITIVE_TRIGGERS = frozenset({"to", "will", "would", "can", "could", "should", "may", "must", "please", "did"})


def has_tagger() -> bool:
    """Return whether the spaCy model is installed."""
    return importlib.util.find_spec(SPACY_MODEL) is not None


@functools.cache
def load_tagger() -> Callable[[Words], list[str]]:
    """Return a thread-safe function from words to their part-of-speech tags, between the markers ^ and $."""
    import spacy

    pipeline = spacy.load(SPACY_MODEL, exclude=["parser", "senter", "ner", "lemmatizer", "attribute_ruler"])
    lock = threading.Lock()

    def tag_words(words: Words) -> list[str]:
        # Outside a memory zone, spaCy's vocabulary grows with every new word.
        with lock, pipeline.memory_zone():
            tags = [token.tag_ for token in pipeline(" ".join(words)) if not token.i or token.nbor(-1).whitespace_]
        return ["^", *tags, "$"]

    return tag_words


def select_article(phonemes: bytes) -> str:
    """Return the indefinite article for a word with the pronunciation `phonemes`."""
    return "an" if phonemes and phonemes[0] < VOWEL_COUNT else "a"


class GrammarGenerator:
    """Applies the article rule, and the other rules if the spaCy model is installed."""

    def __init__(self) -> None:
        self._has_tagger = has_tagger()

    def generate_candidates(self, hypothesis: WorkingHypothesis) -> Iterator[CandidateEdit]:
        """Yield a single-word substitution for each rule that applies to `hypothesis`."""
        for position in range(len(hypothesis.words)):
            for rule in self._find_applicable_rules(hypothesis, position):
                if edit := hypothesis.create_candidate(position, position + 1, (rule.replacement,), "grammar"):
                    yield edit._replace(grammar_rule=rule.name)

    def _find_applicable_rules(self, hypothesis: WorkingHypothesis, position: int) -> Sequence[GrammarRule]:
        word, previous_word = hypothesis.words[position], hypothesis.words[position - 1] if position else ""
        if word in ("a", "an"):
            if not _is_before_known_content_word(hypothesis, position):
                return ()
            return [GrammarRule(ARTICLE_RULE, select_article(hypothesis.pronunciations[position + 1]), "")]
        if not self._has_tagger or hypothesis.tokens[position].is_locked:
            return ()
        rules = (*_SUBSTITUTION_RULES.get(word, ()), *_generate_agreement_rules(previous_word, word))
        return [rule for rule in rules if _verify_rule(hypothesis, position, rule)]


def _is_before_known_content_word(hypothesis: WorkingHypothesis, position: int) -> bool:
    """Before a function word, "a" is a letter, as in "plan a is". An unknown word's pronunciation is unreliable."""
    if position + 1 == len(hypothesis.tokens):
        return False
    token = hypothesis.tokens[position + 1]
    if token.word in FUNCTION_WORDS or len(token.word) == 1 or token.has_boundary_before:
        return False
    return token.word in load_dictionary() or token.source_index is None


def _generate_agreement_rules(previous_word: str, word: str) -> Iterator[GrammarRule]:
    if word in FUNCTION_WORDS or len(word) < 3:
        return
    s_forms = [word + "s", word + "es", word[:-1] + "ies"]
    base_forms = [word[:-1], word[:-2], word[:-3] + "y"] if word.endswith("s") else []
    forms: Sequence[str] = ()
    if previous_word in _PLURAL_TRIGGERS:
        forms, pattern = s_forms, r"\S+ NNS (?!NN)"
    elif previous_word in _SINGULAR_TRIGGERS:
        forms, pattern = base_forms, r"DT NN (?!NN)"
    elif previous_word in ("he", "she", "it"):
        forms, pattern = s_forms, r"PRP VBZ"
    elif previous_word in ("i", "we", "they", "you"):
        forms, pattern = base_forms, r"PRP VBP"
    elif previous_word in _PARTICIPLE_TRIGGERS:
        forms, pattern = [word + "ed", word + "d", word[:-1] + "ied", word + word[-1] + "ed"], r"VB\S* VBN (?!NN)"
    elif previous_word in _INFINITIVE_TRIGGERS:
        forms, pattern = [*base_forms, *((word[:-1], word[:-2]) if word.endswith("ed") else ())], r"(TO|MD|UH|VBD) VB "
    yield from (GrammarRule("agreement", form, pattern) for form in forms if background.is_in_vocabulary(form))


def _verify_rule(hypothesis: WorkingHypothesis, position: int, rule: GrammarRule) -> bool:
    span, replacement = (position, position + 1), (rule.replacement,)
    original_score = sum(hypothesis.background_log_probabilities[position : position + 3])
    if hypothesis.score_background_replacement(*span, replacement) - original_score < _MIN_BACKGROUND_GAIN:
        return False
    if not hypothesis.rescore_candidate(CandidateEdit(*span, replacement, "grammar", span), _MIN_DOMAIN_GAIN):
        return False
    left_context = hypothesis.words[max(position - _TAGGER_CONTEXT_WORD_COUNT, 0) : position]
    right_context = hypothesis.words[position + 1 : position + 1 + _TAGGER_CONTEXT_WORD_COUNT]
    tags = load_tagger()((*left_context, *replacement, *right_context))
    return re.match(rule.tag_pattern, " ".join(tags[len(left_context) : len(left_context) + 3])) is not None
