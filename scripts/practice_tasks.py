"""Combines the practice bots and their recorded errors into repair tasks, each a model and labelled transcripts.

A recording is used in several tasks: with its terms listed, unlisted, untyped, absent or given as hints. References
also serve as correct hypotheses, which are the negative examples.
"""

import functools
import json
import lzma
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from practice_bots import RECORDED_ERRORS_PATH, UNTYPED, PracticeBot, expand_template, load_sentences
from rapidfuzz.distance import Levenshtein

from reheard.io.utterances import LabelledUtterance
from reheard.lm.word_frequency import get_zipf_frequency
from reheard.ontology import Example, Ontology, Term, parse_example
from reheard.phonetics.distance import compute_phonetic_distance
from reheard.phonetics.index import PhoneticIndex
from reheard.phonetics.lexicon import get_pronunciation, load_dictionary
from reheard.repair import RepairOptions
from reheard.repair.generators.grammar import select_article
from reheard.repair.nbest_list import find_differences
from reheard.repair.resources import RepairResources
from reheard.repair.training.resources import fit_resources
from reheard.simulator import load_general_sentences, load_general_words
from reheard.text.normalization import FUNCTION_WORDS, normalize_to_words, tokenize_with_offsets
from reheard.transcript import Alternative, Environment, Transcript, replace_spans

RARE_WORD_ZIPF = 4.0


class Sample(NamedTuple):
    transcript: Transcript
    reference: str
    entities: Sequence[tuple[str, str]] = ()
    kind: str = "correct"  # or "recorded", "isolated", "nbest", "negative" or "sibling"


class Task(NamedTuple):
    name: str
    resources: RepairResources
    samples: list[Sample]


@functools.cache
def load_recordings() -> dict[str | None, list[Sample]]:
    """Return the recorded samples by the name of their bot. General sentences have the key None."""
    samples: dict[str | None, list[Sample]] = {}
    with lzma.open(RECORDED_ERRORS_PATH, "rt", encoding="utf-8") as file:
        for row in map(json.loads, file):
            entities = [(entity["entity"], entity["value"]) for entity in row["entities"]]
            sample = Sample(
                Transcript.from_json(row["heard"], row), correct_articles(row["said"]), entities, "recorded"
            )
            samples.setdefault(row["bot"], []).append(sample)
    return samples


def isolate_errors(samples: Sequence[Sample], rng: random.Random) -> Iterator[Sample]:
    """Yield each reference with only one of its recorded errors, as a more accurate recognizer would give it."""
    for sample in samples:
        hypothesis, reference = sample.transcript.text, sample.reference
        source, target = tokenize_with_offsets(reference), tokenize_with_offsets(hypothesis)
        differences = find_differences(normalize_to_words(reference), normalize_to_words(hypothesis))
        differences = [d for d in differences if 0 < d[1] - d[0] <= 3 and d[3] - d[2] <= 4]
        for start, end, target_start, target_end in rng.sample(differences, min(len(differences), 2)):
            error = (
                hypothesis[target[target_start].start : target[target_end - 1].end] if target_end > target_start else ""
            )
            text = " ".join(replace_spans(reference, [(source[start].start, source[end - 1].end, error)]).split())
            yield sample._replace(
                transcript=Transcript(text, environment=sample.transcript.environment), kind="isolated"
            )


def promote_references(samples: Sequence[Sample]) -> Iterator[Sample]:
    """Yield each reference as the best entry of its recorded N-best list, whose other entries are then wrong."""
    for sample in samples:
        transcript, reference = sample.transcript, sample.reference
        error_count = Levenshtein.distance(normalize_to_words(transcript.text), normalize_to_words(reference))
        if len(transcript.alternatives) > 1 and 0 < error_count <= 2:
            texts = [reference, *(alternative.text for alternative in transcript.alternatives)]
            alternatives = tuple(
                Alternative(text, a.score) for text, a in zip(texts, transcript.alternatives, strict=False)
            )
            yield sample._replace(
                transcript=replace(transcript, text=reference, alternatives=alternatives), kind="nbest"
            )


def sample_siblings(bot: PracticeBot, count: int, rng: random.Random) -> Iterator[Sample]:
    """Yield correct hypotheses with an unlisted name that differs from a listed one in one similar word."""
    for sample in sample_references(bot, count, rng):
        for entity, name in sample.entities[:1]:
            word = max(name.split(), key=len) if rng.random() < 0.5 else rng.choice(name.split())
            spelling = word.lower()
            if get_zipf_frequency(spelling) < 3.3 and len(word) > 5 and rng.random() < 0.7:
                other_word = max(rng.choice(bot.terms[entity]).lower().split(), key=len)
                candidates = [blend_words(spelling, other_word, rng)]
            else:
                candidates = find_phonetic_neighbours((spelling,)) if name.istitle() else []
            if candidates := [c for c in candidates if compute_phonetic_distance(c, spelling) > 0.1]:
                sibling = name.replace(
                    word, rng.choice(candidates).title() if word.istitle() else rng.choice(candidates)
                )
                text = sample.reference.replace(name, sibling)
                yield Sample(Transcript(text), text, [(entity, sibling)], "sibling")


def blend_words(word: str, other_word: str, rng: random.Random) -> str:
    """Coin a name from the syllables of two others. Technical names and surnames form families in this way."""
    syllables, others = (re.findall(r"[^aeiouy]*[aeiouy]+(?:[^aeiouy]+$)?", w) or [w] for w in (word, other_word))
    operation, index = rng.choice(("prefix", "replace", "replace", "delete")), rng.randrange(len(syllables))
    if operation == "prefix":
        return other_word[: len(others[0]) + (word[0] in "aeiou")] + word
    syllables[index : index + 1] = [others[min(index, len(others) - 1)]] if operation == "replace" else []
    return "".join(syllables) or word


def correct_articles(text: str) -> str:
    """Restore the agreement of "a" and "an", which templates do not observe."""

    def replace_article(match: re.Match[str]) -> str:
        return match[1] + select_article(get_pronunciation(match[2].lower()))[1:]

    return re.sub(r"\b([Aa])n?(?= ([A-Za-z][a-z]+)\b)", replace_article, text)


def perturb_sentence(text: str, rng: random.Random) -> str:
    """Substitute random words, because real text has a far higher perplexity than synthetic sentences."""
    words, vocabulary = text.split(), list(load_general_words())
    for index in rng.sample(range(len(words)), rng.randrange(len(words) // 4 + 1)):
        words[index] = vocabulary[int(len(vocabulary) ** rng.random()) - 1]
    return " ".join(words)


def generate_bot_tasks(bot: PracticeBot, other_bots: Sequence[PracticeBot], rng: random.Random) -> Iterator[Task]:
    recordings, options = load_recordings()[bot.name], RepairOptions(random_seed=rng.randrange(1000))
    all_terms = {name: [*terms, *bot.unlisted.get(name, ())] for name, terms in bot.terms.items()}

    def sample_examples(templates: Sequence[str], terms: dict[str, Sequence[str]], count: int) -> list[Example]:
        texts = dict.fromkeys(expand_template(rng.choice(templates), terms, rng) for _ in range(3 * count))
        examples = [parse_example(text, "practice") for text in list(texts)[:count]]
        return [replace(e, entities=tuple(x for x in e.entities if x.entity != UNTYPED)) for e in examples]

    def create_task(name: str, resources: RepairResources, recorded: Sequence[Sample], foreign_count: int) -> Task:
        foreign = [
            s for other in rng.choices(other_bots, k=foreign_count // 2) for s in sample_references(other, 1, rng)
        ]
        general = map(create_correct_sample, rng.sample(list_general_sentences(), foreign_count // 2))
        negatives = [create_correct_sample(text)._replace(kind="negative") for text in bot.negatives]
        samples = [*recorded, *isolate_errors(recorded, rng), *sample_references(bot, 160, rng), *negatives]
        samples += [*promote_references(recorded[::2]), *sample_siblings(bot, 70, rng), *foreign, *general]
        return Task(name, resources, [vary_context(sample, list(resources.lm.class_to_id), rng) for sample in samples])

    # The bot as written, without a tenth of its terms.
    listed = {name: [term for term in terms if rng.random() > 0.1] or terms for name, terms in bot.terms.items()}
    examples = sample_examples(bot.examples, listed, bot.example_count)
    yield create_task("listed", fit_resources(create_ontology(listed, rng), examples, options), recordings, 200)

    # A mature bot: its examples cover the callers' wording and nearly all values.
    listed = {name: [term for term in terms if rng.random() > 0.03] or terms for name, terms in all_terms.items()}
    examples = sample_examples([*bot.examples, *bot.utterances], listed, rng.choice((400, 800, 1600)))
    yield create_task("mature", fit_resources(create_ontology(listed, rng), examples, options), recordings, 100)

    # A bot with logs.
    half = len(recordings) // 2
    logs = [LabelledUtterance(0, sample.transcript, sample.reference) for sample in recordings[:half]]
    examples = sample_examples(bot.examples, bot.terms, bot.example_count)
    resources = fit_resources(create_ontology(bot.terms, rng), examples, options, logs)
    yield create_task("logs", resources, recordings[half:], 60)

    # A bot of many topics, with no typed terms: either none at all, or a plain list.
    examples = sample_examples([*bot.examples, *rng.sample(bot.utterances, len(bot.utterances) // 2)], all_terms, 200)
    examples += [e for other in rng.sample(other_bots, 5) for e in sample_examples(other.examples, other.terms, 80)]
    plain = [Example(example.text, example.intent) for example in examples]
    untyped = {UNTYPED: [term for terms in bot.terms.values() for term in terms]} if rng.random() < 0.5 else {}
    yield create_task("untyped", fit_resources(create_ontology(untyped, rng), plain, options), recordings, 100)

    # No model: the terms are each message's hints.
    terms = [term for terms in bot.terms.values() for term in terms]
    negatives = [create_correct_sample(text)._replace(kind="negative") for text in bot.negatives]
    samples = []
    correct = [*sample_references(bot, 100, rng), *negatives]
    for sample in [*recordings, *isolate_errors(recordings, rng), *correct] if terms else ():
        hint_count = 100 if sample.kind == "negative" else rng.choice((1, 4, 10, 30, 100))
        hints = [value for _, value in sample.entities if value in terms] + rng.sample(
            terms, min(hint_count, len(terms))
        )
        samples.append(vary_context(add_hints(sample, hints, rng), (), rng))
    yield Task("hints", RepairResources.create_empty(), samples)


def generate_general_tasks(rng: random.Random) -> Iterator[Task]:
    """Yield tasks on open-domain sentences, whose terms are their rare words."""
    recordings, sentences = load_recordings()[None], list_general_sentences()
    samples = []
    correct = map(create_correct_sample, [*sentences, *(perturb_sentence(text, rng) for text in sentences)])
    for sample in [*recordings, *isolate_errors(recordings * 2, rng), *correct]:
        hints = [word for word in find_rare_words(sample.reference) if rng.random() < 0.9]
        distractors = rng.sample(load_rare_words(), rng.choice((1, 4, 10, 30, 100, 100)))
        samples.append(vary_context(add_hints(sample, hints + distractors, rng), (), rng))
    yield Task("hints", RepairResources.create_empty(), samples)
    for fold in range(3):
        held_out = set(sentences[fold::3])
        words = sorted({word for text in sentences for word in find_rare_words(text) if rng.random() < 0.7})
        examples = [Example(text) for text in sentences if text not in held_out] if fold else []
        resources = fit_resources(create_ontology({UNTYPED: words}, rng), examples, RepairOptions())
        recorded = [sample for sample in recordings if sample.reference in held_out]
        samples = [*recorded, *isolate_errors(recorded, rng), *map(create_correct_sample, sentences[fold::3])]
        yield Task("untyped", resources, [vary_context(sample, (), rng) for sample in samples])


def create_ontology(terms: dict[str, Sequence[str]], rng: random.Random) -> Ontology:
    convert_case = str.lower if rng.random() < 0.25 else str
    pairs = {(convert_case(text), None if name == UNTYPED else name) for name, texts in terms.items() for text in texts}
    return Ontology(tuple(Term(text, entity, text) for text, entity in sorted(pairs, key=str)))


def create_correct_sample(text: str) -> Sample:
    return Sample(Transcript(text), text)


def sample_references(bot: PracticeBot, count: int, rng: random.Random) -> Iterator[Sample]:
    """Yield correct hypotheses of the bot's callers, a third of whose values are unlisted."""
    for template in rng.choices([*bot.utterances, *bot.examples[::2]], k=count):
        example = parse_example(expand_template(template, bot.terms, rng, bot.unlisted, 1 / 3))
        text = correct_articles(example.text)
        yield Sample(Transcript(text), text, [(entity.entity, entity.value) for entity in example.entities])


def add_hints(sample: Sample, hints: list[str], rng: random.Random) -> Sample:
    """Callers often name a neighbour of an entry in a short list, so such a list also gets near misses."""
    words = normalize_to_words(sample.reference)
    for _ in range(rng.choice((0, 1, 2)) if len(hints) < 20 else rng.random() < 0.15):
        start = rng.randrange(len(words))
        span = words[start : start + rng.choice((1, 1, 2))]
        if not FUNCTION_WORDS.issuperset(span) and (neighbours := find_phonetic_neighbours(span)):
            prefix = words[start - 1 : start] if rng.random() < 0.3 else ()
            hints = [*hints, " ".join((*prefix, rng.choice(neighbours)))]
    convert_case = rng.choice((str, str, str.lower, str.title))
    return sample._replace(transcript=replace(sample.transcript, hints=tuple(map(convert_case, hints))))


def vary_context(sample: Sample, classes: Sequence[str], rng: random.Random) -> Sample:
    """Randomly remove the case, the N-best list and the environment, and add a requested slot."""
    transcript = sample.transcript
    if rng.random() < 0.4:
        alternatives = tuple(Alternative(remove_formatting(a.text), a.score) for a in transcript.alternatives)
        transcript = replace(transcript, text=remove_formatting(transcript.text), alternatives=alternatives)
    if sample.kind != "nbest" and rng.random() < 0.6:
        transcript = replace(transcript, alternatives=())
    if rng.random() < 0.55:
        transcript = replace(transcript, environment=Environment())
    elif sample.kind != "recorded" and rng.random() < 0.4:
        transcript = replace(transcript, environment=Environment(snr_db=rng.choice((30, 30, 25, 20, 20, 15, 10))))
    answered = [entity for entity, _ in sample.entities if entity in classes]
    if classes and rng.random() < (0.35 if answered else 0.1):
        transcript = replace(transcript, requested_slot=rng.choice(answered or classes))
    return sample._replace(transcript=transcript)


def remove_formatting(text: str) -> str:
    return re.sub(r"[,.?!]+(?= |$)", "", text).lower()


def find_rare_words(text: str) -> list[str]:
    return [word for word in normalize_to_words(text) if get_zipf_frequency(word) < RARE_WORD_ZIPF and len(word) > 2]


@functools.cache
def list_general_sentences() -> list[str]:
    return [*load_sentences(), *load_general_sentences()]


@functools.cache
def load_rare_words() -> list[str]:
    return [word for word in load_dictionary() if word.isalpha() and get_zipf_frequency(word) < RARE_WORD_ZIPF]


@functools.cache
def build_neighbour_index() -> tuple[list[str], PhoneticIndex]:
    words = [
        word for word in load_dictionary() if word.isalpha() and len(word) > 2 and 2 < get_zipf_frequency(word) < 5
    ]
    return words, PhoneticIndex(list(map(get_pronunciation, words)), [0.0] * len(words), 1.0)


@functools.cache
def find_phonetic_neighbours(span: tuple[str, ...]) -> list[str]:
    """Return the dictionary words whose pronunciations are closest to that of `span`."""
    words, index = build_neighbour_index()
    matches = index.search([b"".join(map(get_pronunciation, span))], [10.0], 0.0, 6)
    return [words[match.entry_index] for match in matches if words[match.entry_index] not in span]
