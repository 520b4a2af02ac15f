"""Hard constraints: edits that are rejected at any confidence, because their cost far exceeds one word error."""

from collections.abc import Callable
from enum import Enum

from rapidfuzz.distance import OSA

from reheard.lm import background
from reheard.repair import word_classes
from reheard.repair.candidates import ARTICLE_RULE, CandidateEdit
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.text.inflection import get_stem, split_inflection
from reheard.text.normalization import NUMBER_WORDS, Words

MAX_HOMOPHONE_COST, MAX_SINGLE_SUBSTITUTION_COST = 1.0, 3.5
_COMMON_WORD_LOG_PROBABILITY = -9.25  # about 1 in 10,000
_MAX_FILL_BASE_COST, _MAX_FILL_COST_PER_PHONEME = 4.0, 1.4
_WORDS_AFTER_LETTER = frozenset({"to", "and", "or", "please", "is", "into", "from", "for"})


class RejectionReason(Enum):
    """Why a candidate is not applied. The values are shown by `--explain`."""

    TRAINING_SENTENCE = "the hypothesis is a training sentence"
    NEGATION = "changes a negation"
    ANTONYM = "replaces a word by its antonym"
    EMPTY_MESSAGE = "deletes the whole message"
    NUMBER = "changes a number"
    ARTICLE = "selects an article that does not agree with the next word"
    VALID_TERM = "changes a valid term on phonetic evidence alone"
    TYPO = "copies a typo from the training text"
    AMBIGUOUS_ANTONYM = "selects one of two antonyms on weak phonetic evidence"
    COMMON_WORD = "replaces common words by a typed term"
    AFFIRMATION = "creates an affirmation"
    LETTER = "changes a spelled letter"
    INFLECTION = "changes only an inflection"
    REWORDING = "inserts an ordinary word that is not phonetically close"
    OTHER_NAME = "the words can be another name"
    AMBIGUOUS_TERM = "another term scores about equally"
    POSSIBLY_TYPED = "only terms are applied to text that may be typed"
    LOW_CONFIDENCE = "the expected cost exceeds the expected benefit"
    CONFLICT = "conflicts with a higher-ranked edit"


class _Change:
    """A candidate in its hypothesis, with the properties that several constraints share."""

    def __init__(self, hypothesis: WorkingHypothesis, edit: CandidateEdit, cost: float) -> None:
        self.hypothesis, self.edit, self.cost = hypothesis, edit, cost
        original, replacement = hypothesis.words[edit.start : edit.end], edit.words
        self.original, self.replacement = original, replacement
        self.has_same_letters = "".join(original) == "".join(replacement)
        is_homophone = cost <= MAX_HOMOPHONE_COST
        # "bossa no va" contains no negation and "un lock" no antonym: the edit only joins the words.
        self.is_join = len(original) > len(replacement) and (self.has_same_letters or bool(edit.entry and is_homophone))


def find_violated_constraint(hypothesis: WorkingHypothesis, edit: CandidateEdit, cost: float) -> RejectionReason | None:
    """Return the reason of the first constraint that `edit`, whose phonetic cost is `cost`, violates, or None."""
    change = _Change(hypothesis, edit, cost)
    return next((reason for reason, is_violated in _CONSTRAINTS.items() if is_violated(change)), None)


def _changes_training_sentence(change: _Change) -> bool:
    return change.hypothesis.matches_training_sentence and change.edit.grammar_rule != ARTICLE_RULE


def _changes_negation(change: _Change) -> bool:
    if word_classes.count_negations(change.original) == word_classes.count_negations(change.replacement):
        return False
    joins_term = change.is_join and change.edit.entry
    return not (joins_term and (change.has_same_letters or change.original[0] not in word_classes.NEGATIONS))


def _creates_antonym(change: _Change) -> bool:
    removed, added = {*change.original} - {*change.replacement}, {*change.replacement} - {*change.original}
    return not change.is_join and any(word_classes.are_antonyms(old, new) for old in removed for new in added)


def _deletes_message(change: _Change) -> bool:
    return not change.replacement and len(change.original) == len(change.hypothesis.words)


def _changes_number(change: _Change) -> bool:
    words, edit = change.hypothesis.words, change.edit
    old_numbers = [word for word in change.original if word in NUMBER_WORDS]
    new_numbers = [word for word in change.replacement if word in NUMBER_WORDS]
    follows_number = edit.start > 0 and words[edit.start - 1] in NUMBER_WORDS
    precedes_number = edit.end < len(words) and words[edit.end] in NUMBER_WORDS
    if any(_is_meridiem_letter(words, position) for position in range(edit.start, edit.end)):
        return True
    if not old_numbers:
        if not edit.words:
            return follows_number or precedes_number
        extends_previous = follows_number and edit.words[0] in NUMBER_WORDS
        extends_next = precedes_number and edit.words[-1] in NUMBER_WORDS
        return extends_previous or extends_next or (bool(new_numbers) and not change.original)
    if new_numbers or len(old_numbers) > 1 or follows_number or precedes_number:
        return old_numbers != new_numbers
    # An isolated number may be a homophone, such as "two" for "to", or a fragment of a term.
    if edit.entry and edit.term_span[1] - edit.term_span[0] > 1:
        return False
    return change.cost > MAX_HOMOPHONE_COST or not (edit.entry or edit.nbest_posterior or edit.grammar_rule)


def _is_meridiem_letter(words: Words, position: int) -> bool:
    """Return whether the word at `position` is a letter of "a.m." or "p.m." after a number."""
    hour_positions = range(max(position - 2, 0), position)
    return any(words[i] in NUMBER_WORDS and words[i + 1 : i + 3] in (("a", "m"), ("p", "m")) for i in hour_positions)


def _swaps_article(change: _Change) -> bool:
    articles = (("a",), ("an",))
    return change.replacement[-1:] in articles and change.original[-1:] in articles and not change.edit.grammar_rule


def _changes_valid_term(change: _Change) -> bool:
    """A term may be replaced only by a longer term, or by ordinary words that an N-best entry contains."""
    hypothesis, edit, (start, end) = change.hypothesis, change.edit, change.edit.term_span
    matcher = hypothesis.lm.terms.matcher
    if edit.nbest_posterior and not (any(matcher.find_all(edit.words)) and any(matcher.find_all(change.original))):
        return False
    for terms in (hypothesis.lm.terms, hypothesis.bias.hints) if edit.entry else ():
        if terms and any(match[:2] == (0, end - start) for match in terms.find_terms(hypothesis.words[start:end])):
            return True
    for index in hypothesis.get_segment_range(edit.start, edit.end):
        segment_start, segment_end = hypothesis.segment_starts[index : index + 2]
        is_changed_term = hypothesis.segments[index].entry and segment_start < edit.end and edit.start < segment_end
        if is_changed_term and (not edit.entry or end - start <= segment_end - segment_start):
            return True
    return False


def _creates_affirmation(change: _Change) -> bool:
    is_term_word = change.edit.entry and len(change.edit.entry.words) > 1
    return not is_term_word and not word_classes.AFFIRMATIONS.isdisjoint({*change.replacement} - {*change.original})


def _changes_letter(change: _Change) -> bool:
    """Letters may be joined, or be part of a term together with other words, as in "h vac" or "Harbor P"."""
    words, edit = change.hypothesis.words, change.edit
    are_letters = [_is_letter(words, position) for position in range(edit.start, edit.end)]
    if edit.grammar_rule == ARTICLE_RULE or change.has_same_letters:
        return False
    if edit.is_anchored and edit.words and all(len(word) > 1 and word not in NUMBER_WORDS for word in edit.words):
        return False
    return any(are_letters) and (all(are_letters) or not (edit.entry or change.cost <= MAX_HOMOPHONE_COST))


def _is_letter(words: Words, position: int) -> bool:
    """The words "a" and "i" are letters next to another letter, and "a" also where no noun phrase can follow."""
    word, neighbours = words[position], (*words[max(position - 1, 0) : position], *words[position + 1 : position + 2])
    if word not in ("a", "i"):
        return len(word) == 1
    if word == "a" and (position + 1 == len(words) or words[position + 1] in _WORDS_AFTER_LETTER):
        return True
    return any(len(neighbour) == 1 and neighbour not in ("a", "i") for neighbour in neighbours)


def _changes_inflection(change: _Change) -> bool:
    """An edit may add a suffix that a term has, as in "ice tea" for "iced tea"."""
    if len(change.original) != 1 or len(change.replacement) != 1 or change.edit.grammar_rule:
        return False
    (old,), (new,) = change.original, change.replacement
    return split_inflection(old)[0] == new if change.edit.entry else get_stem(old) == get_stem(new)


def _copies_typo(change: _Change) -> bool:
    return not change.edit.entry and any(
        OSA.distance(old, new) == 1
        and background.is_in_vocabulary(old)
        and (not background.is_in_vocabulary(new) or (new == old.replace("'", "") and not change.edit.grammar_rule))
        for new in change.replacement
        for old in change.original
    )


def _is_unattested_rewording(change: _Change) -> bool:
    edit = change.edit
    if edit.entry or edit.is_attested or edit.grammar_rule:
        return False
    phoneme_count = sum(map(len, change.hypothesis.pronunciations[edit.start : edit.end]))
    return not phoneme_count or change.cost > _MAX_FILL_BASE_COST + _MAX_FILL_COST_PER_PHONEME * phoneme_count


def _selects_antonym(change: _Change) -> bool:
    """The word "relock" is no evidence for either "lock" or "unlock"."""
    edit, vocabulary = change.edit, change.hypothesis.lm.token_to_id
    if edit.entry or edit.is_attested or change.has_same_letters or change.cost <= MAX_SINGLE_SUBSTITUTION_COST:
        return False
    added = {*change.replacement} - {*change.original}
    return any(word_classes.has_antonym_in_vocabulary(word, vocabulary) for word in added)


def _replaces_common_words(change: _Change) -> bool:
    """Callers say "wait" or "done" far more often than a recognizer produces such words for a value."""
    edit, hypothesis = change.edit, change.hypothesis
    if not (edit.entry and edit.entry.term.entity) or edit.entry in hypothesis.bias.linked_terms:
        return False
    if edit.is_attested or edit.is_anchored or change.cost <= MAX_HOMOPHONE_COST:
        return False
    is_common = all(background.compute_log_probability(w) > _COMMON_WORD_LOG_PROBABILITY for w in change.original)
    return is_common and len(change.original) in (1, len(hypothesis.words))


_CONSTRAINTS: dict[RejectionReason, Callable[[_Change], bool]] = {
    RejectionReason.TRAINING_SENTENCE: _changes_training_sentence,
    RejectionReason.NEGATION: _changes_negation,
    RejectionReason.ANTONYM: _creates_antonym,
    RejectionReason.EMPTY_MESSAGE: _deletes_message,
    RejectionReason.NUMBER: _changes_number,
    RejectionReason.ARTICLE: _swaps_article,
    RejectionReason.VALID_TERM: _changes_valid_term,
    RejectionReason.TYPO: _copies_typo,
    RejectionReason.AMBIGUOUS_ANTONYM: _selects_antonym,
    RejectionReason.COMMON_WORD: _replaces_common_words,
    RejectionReason.AFFIRMATION: _creates_affirmation,
    RejectionReason.LETTER: _changes_letter,
    RejectionReason.INFLECTION: _changes_inflection,
    RejectionReason.REWORDING: _is_unattested_rewording,
}
