"""The input features of the confidence model."""

import math
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from reheard.lm import background
from reheard.lm.class_ngram import UNKNOWN_ID
from reheard.lm.given_names import load_given_names
from reheard.lm.word_frequency import get_zipf_frequency
from reheard.ontology.term_index import PHONETIC_WEIGHT
from reheard.phonetics.lexicon import VOWEL_COUNT, get_pronunciation
from reheard.repair.generators.logged_errors import LoggedErrorModel
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.repair.pruning import ScoredCandidate
from reheard.text.inflection import get_stem
from reheard.text.normalization import FUNCTION_WORDS, Words

_MAX_SENTENCE_WORD_COUNT = 25
_MAX_ZIPF = 7.0
_VOWELS = bytes(range(VOWEL_COUNT))


class CandidateFeatures(NamedTuple):
    """Scores, gains and costs are in nats. "Original" is the replaced span, and "replacement" its new words.

    Stored models refer to the fields by name, so renaming one needs a migration. Adding one does not.
    """

    score_margin: float  # over the best other candidate for the same words
    total_score: float  # the domain LM gain minus the channel cost, which N-best entries and logs can lower
    net_lm_gain: float  # the domain LM gain minus the weighted phonetic cost
    domain_lm_gain: float
    background_lm_gain: float
    lstm_gain: float
    lstm_log_probability: float
    replacement_log_probability: float
    next_token_log_probability: float
    max_original_surprisal: float
    context_domain_log_ratio: float  # the domain LM against the background LM, per word of the remaining sentence
    mean_context_surprisal: float  # recognition errors are correlated
    phonetic_cost: float
    cost_per_phoneme: float
    cost_per_term_phoneme: float
    character_edit_rate: float
    matched_phoneme_count: float  # in the words of the term that are already in the hypothesis
    replacement_phoneme_count: float
    phoneme_count_change: float
    original_word_count: float
    replacement_word_count: float
    is_insertion: float
    is_deletion: float
    is_at_start: float
    is_at_end: float
    is_s_suffix_change: float
    is_inflection_change: float
    is_spacing_change: float
    is_homophone: float
    creates_term: float
    creates_typed_term: float
    creates_hint: float
    log_hint_count: float
    overlaps_term: float
    original_unigram_surprisal: float
    replacement_unigram_surprisal: float
    original_is_oov: float
    original_is_domain_oov: float
    is_function_word_change: float
    has_grammar_rule: float
    has_nbest: float
    nbest_posterior: float  # of the entries that make this change
    is_in_nbest: float
    top_hypothesis_posterior: float
    nbest_score_gap: float  # from the best entry to the first with this change; 0 unless logs give the scale
    nbest_word_support: float  # the mean posterior of the entries that add each replacement word
    nbest_disagreement: float  # the mean posterior of the entries that change each original word
    original_log_example_count: float  # of the sentence in the training text, with terms replaced by their class
    replacement_log_example_count: float
    sentence_word_count: float
    log_confusion_count: float  # of this correction in the logs
    confusion_rate: float
    prompt_log_lift: float
    has_domain_lm: float
    noise_level: float
    has_noise_level: float
    # Evidence that the original words are correct, or are a name that the bot does not list.
    original_min_zipf: float  # in the open lexicon; 0 if a word is not in it
    original_max_zipf: float
    original_is_unknown: float
    replacement_min_zipf: float
    original_context_lift: float  # the background trigram against the unigram, up to the next word
    replacement_context_lift: float
    original_function_word_count: float
    original_is_given_name: float
    original_is_capitalized: float  # the fraction of its words, without the first of a sentence
    text_is_cased: float
    contains_punctuation: float
    context_min_zipf: float
    # The similarity of the two spans.
    consonant_edit_rate: float
    consonant_edit_count: float
    vowel_count_change: float
    has_same_first_phoneme: float
    common_prefix_fraction: float
    common_suffix_fraction: float
    # The term and its class.
    term_margin: float  # over the best term with another value
    term_log_probability: float  # within its class
    term_word_count: float
    term_is_capitalized: float
    is_requested_class: float
    class_log_unseen_mass: float  # the estimated probability of a value that the examples lack


FEATURE_NAMES = CandidateFeatures._fields


class FeaturizedCandidate(NamedTuple):
    """A candidate with its features."""

    scored: ScoredCandidate
    features: CandidateFeatures


def extract_features(
    candidate: ScoredCandidate, hypothesis: WorkingHypothesis, logged_errors: LoggedErrorModel
) -> CandidateFeatures:
    """Return the features of `candidate`, which is an edit of `hypothesis`."""
    edit, cost, lm, utterance = candidate.edit, candidate.phonetic_cost, hypothesis.lm, hypothesis.utterance
    segment_start, segment_end, segments, next_segments, original_score, _ = candidate.rescoring
    words, start, end, token_ids = hypothesis.words, edit.start, edit.end, hypothesis.token_ids
    original, replacement = words[start:end], edit.words
    original_segments = hypothesis.segments[segment_start:segment_end]
    original_letters, replacement_letters = "".join(original), "".join(replacement)
    original_phoneme_count = sum(map(len, hypothesis.pronunciations[start:end]))
    replacement_phoneme_count = sum(map(len, map(get_pronunciation, replacement)))
    phoneme_count = max(original_phoneme_count, replacement_phoneme_count, 1)
    matched_phoneme_count = sum(map(len, hypothesis.pronunciations[slice(*edit.term_span)])) - original_phoneme_count
    original_background_score = sum(hypothesis.background_log_probabilities[start : end + 2])
    context_score = hypothesis.log_probability - original_score
    context_length = max(len(words) - len(original) - 1, 0) + 2
    lstm = hypothesis.lstm_predictions
    lstm_score = lstm.score_replacement(segment_start, segment_end, segments) if lstm else 0.0
    has_same_stem = len(original) == len(replacement) == 1 and get_stem(original[0]) == get_stem(replacement[0])
    changes_s = original_letters.endswith("s") != replacement_letters.endswith("s")
    term_segments = [segment for segment in segments if segment.entry] if edit.entry else []
    hints = hypothesis.bias.hints if edit.entry and edit.entry.is_hint else None
    nbest, alignment = utterance.nbest, hypothesis.nbest_alignment
    score_gap = max(nbest.score_gaps.values(), default=0.0) if edit.nbest_score_gap is None else edit.nbest_score_gap
    confusion_count, confusion_rate = logged_errors.get_confusion_statistics(original, replacement)
    new_token_ids = (*token_ids[:segment_start], *(segment.token_id for segment in segments), *token_ids[segment_end:])
    original_phonemes = b"".join(hypothesis.pronunciations[start:end])
    replacement_phonemes = b"".join(map(get_pronunciation, replacement))
    original_consonants, replacement_consonants = (
        p.translate(None, _VOWELS) for p in (original_phonemes, replacement_phonemes)
    )
    zipf_frequencies, written_words = hypothesis.zipf_frequencies, hypothesis.get_written_words(start, end)
    text, entry = utterance.transcript.text, edit.entry
    entity = next((lm.id_to_class[s.token_id] for s in term_segments if s.token_id in lm.id_to_class), None)
    entity = entity or (entry.term.entity if entry and term_segments else None)  # a typed hint may have no class
    return CandidateFeatures(
        score_margin=candidate.margin,
        total_score=candidate.score,
        net_lm_gain=candidate.lm_gain - PHONETIC_WEIGHT * cost,
        domain_lm_gain=candidate.lm_gain,
        background_lm_gain=hypothesis.score_background_replacement(start, end, replacement) - original_background_score,
        lstm_gain=lstm_score - lstm.score_replacement(segment_start, segment_end, original_segments) if lstm else 0.0,
        lstm_log_probability=lstm_score,
        replacement_log_probability=sum([segment.log_probability for segment in segments]),
        next_token_log_probability=next_segments[0].log_probability,
        max_original_surprisal=max((-segment.log_probability for segment in original_segments), default=0.0),
        context_domain_log_ratio=(
            (context_score - sum(hypothesis.background_log_probabilities) + original_background_score) / context_length
        ),
        mean_context_surprisal=(8 - context_score) / context_length,
        phonetic_cost=cost,
        cost_per_phoneme=cost / phoneme_count,
        cost_per_term_phoneme=cost / (phoneme_count + matched_phoneme_count),
        character_edit_rate=Levenshtein.normalized_distance(original_letters, replacement_letters),
        matched_phoneme_count=matched_phoneme_count,
        replacement_phoneme_count=replacement_phoneme_count,
        phoneme_count_change=replacement_phoneme_count - original_phoneme_count,
        original_word_count=len(original),
        replacement_word_count=len(replacement),
        is_insertion=not original,
        is_deletion=not replacement,
        is_at_start=start == 0,
        is_at_end=end == len(words),
        is_s_suffix_change=has_same_stem and changes_s,
        is_inflection_change=has_same_stem and not changes_s,
        is_spacing_change=original_letters == replacement_letters,
        is_homophone=cost < 0.1,
        creates_term=bool(term_segments),
        creates_typed_term=entity is not None,
        creates_hint=hints is not None,
        log_hint_count=math.log(len(hints.entries)) if hints else 0.0,
        overlaps_term=any(hypothesis.segments[index].entry for index in hypothesis.get_segment_range(start, end)),
        original_unigram_surprisal=_compute_max_surprisal(original),
        replacement_unigram_surprisal=_compute_max_surprisal(replacement),
        original_is_oov=not all(map(background.is_in_vocabulary, original)),
        original_is_domain_oov=any(lm.token_to_id.get(word, UNKNOWN_ID) == UNKNOWN_ID for word in original),
        is_function_word_change=FUNCTION_WORDS.issuperset(original + replacement),
        has_grammar_rule=edit.grammar_rule is not None,
        has_nbest=len(nbest.posteriors) > 1,
        nbest_posterior=edit.nbest_posterior,
        is_in_nbest=edit.nbest_posterior > 0,
        top_hypothesis_posterior=nbest.posteriors.get(words, 0.0),
        nbest_score_gap=min(score_gap / (logged_errors.nbest_score_scale or math.inf), 20),
        nbest_word_support=_compute_mean([alignment.extra_word_posteriors.get(word, 0.0) for word in replacement]),
        nbest_disagreement=_compute_mean(alignment.disagreements[start:end]),
        original_log_example_count=3 * math.log1p(lm.sentence_counts[token_ids]),
        replacement_log_example_count=3 * math.log1p(lm.sentence_counts[new_token_ids]),
        sentence_word_count=min(len(words), _MAX_SENTENCE_WORD_COUNT),
        log_confusion_count=confusion_count,
        confusion_rate=confusion_rate,
        prompt_log_lift=logged_errors.compute_prompt_log_lift(utterance.transcript.prompt, original, replacement),
        has_domain_lm=lstm is not None,
        noise_level=utterance.noise_level or 0.0,
        has_noise_level=utterance.noise_level is not None,
        original_min_zipf=min(zipf_frequencies[start:end], default=_MAX_ZIPF),
        original_max_zipf=max(zipf_frequencies[start:end], default=_MAX_ZIPF),
        original_is_unknown=0 in zipf_frequencies[start:end],
        replacement_min_zipf=min(map(get_zipf_frequency, replacement), default=_MAX_ZIPF),
        original_context_lift=_compute_context_lift(words, start, end, original),
        replacement_context_lift=_compute_context_lift(words, start, end, replacement),
        original_function_word_count=sum(word in FUNCTION_WORDS for word in original),
        original_is_given_name=not load_given_names().isdisjoint(original),
        original_is_capitalized=_compute_mean([utterance.is_capitalized(word) for word in written_words]),
        text_is_cased=not text.islower(),
        contains_punctuation=bool(written_words) and "," in text[written_words[0].end : written_words[-1].start],
        context_min_zipf=min(zipf_frequencies[:start] + zipf_frequencies[end:], default=_MAX_ZIPF),
        consonant_edit_rate=Levenshtein.normalized_distance(original_consonants, replacement_consonants),
        consonant_edit_count=Levenshtein.distance(original_consonants, replacement_consonants),
        vowel_count_change=replacement_phoneme_count
        - len(replacement_consonants)
        - original_phoneme_count
        + len(original_consonants),
        has_same_first_phoneme=original_phonemes[:1] == replacement_phonemes[:1],
        common_prefix_fraction=Prefix.normalized_similarity(original_letters, replacement_letters),
        common_suffix_fraction=Postfix.normalized_similarity(original_letters, replacement_letters),
        term_margin=candidate.term_margin,
        term_log_probability=math.log(entry.class_probability) if entry else 0.0,
        term_word_count=len(entry.words) if entry else 0,
        term_is_capitalized=entry is not None and not entry.term.text.islower(),
        is_requested_class=entity in hypothesis.bias.requested_classes,
        class_log_unseen_mass=math.log(lm.terms.unseen_masses.get(entity, 1.0)) if entity and not hints else 0.0,
    )


def _compute_context_lift(words: Words, start: int, end: int, span_words: Words) -> float:
    """Return the pointwise mutual information of `span_words` with their context, at `start` to `end` of `words`."""
    history = (None, background.START, *words[max(start - 2, 0) : start])
    sequence = (*span_words, words[end] if end < len(words) else background.END)
    score = background.compute_sequence_log_probability(sequence, history[-1], history[-2])
    return score - sum(map(background.compute_log_probability, sequence))


def _compute_max_surprisal(words: Words) -> float:
    return min(max((-background.compute_log_probability(word) for word in words), default=0.0), 18.0)


def _compute_mean(values: list[float]) -> float:
    return sum(values) / max(len(values), 1)
