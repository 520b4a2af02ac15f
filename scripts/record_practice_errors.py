"""Appends real recognizers' transcripts of the practice bots' synthesized sentences to the recorded errors.

    python scripts/record_practice_errors.py NOISE_DIRECTORY --count 1000

Run one process at a time for each output file.
"""

import argparse
import json
import lzma
import random
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import vosk
from practice_bots import RECORDED_ERRORS_PATH, PracticeBot, expand_template, load_bots, load_sentences
from tqdm import trange

from reheard.audio import SAMPLE_RATE, Samples
from reheard.audio.augmentation import add_noise, simulate_telephone
from reheard.audio.files import read_audio
from reheard.audio.pcm import Resampler, to_pcm16
from reheard.ontology import Example, parse_example
from reheard.recognizers import load_recognizer
from reheard.recognizers.segments import MAX_NBEST_SIZE, join_segments
from reheard.recognizers.vosk import find_model
from reheard.transcript import Alternative, Transcript
from reheard.tts.engines import FLITE_VOICES, PIPER_VOICES, synthesize_speech

SECTION_WEIGHTS = {"utterances": 65, "examples": 25, "negatives": 10}
VOICE_WEIGHTS = dict.fromkeys(FLITE_VOICES, 12.5) | dict.fromkeys(PIPER_VOICES, 22) | {"piper:en_GB-cori-high": 6}
CONDITION_WEIGHTS = {"quiet": 20, "telephone": 20, "noise": 60}
NOISE_SNR_DB_WEIGHTS = {20: 22, 15: 25, 10: 26, 5: 22, 0: 5}
TELEPHONE_SNRS_DB = (20, 25, 30)
GENERAL_RECOGNIZER_WEIGHTS = {"whisper:tiny.en": 35, "whisper:base.en": 25, "vosk": 25}
BOT_RECOGNIZER_WEIGHTS = GENERAL_RECOGNIZER_WEIGHTS | {"vosk:grammar": 15}
SENTENCES_WEIGHT = 4  # the general sentences get as many rows as this number of bots
UNLISTED_RATE = 0.15
MAX_SPEED_CHANGE_PERCENT = 10
GRAMMAR_SENTENCE_COUNT = 1500
UNKNOWN_TOKEN = "[unk]"

Key = TypeVar("Key")
NoiseClips = Sequence[tuple[str, Samples]]  # (scene, samples)

get_recognizer = cache(load_recognizer)


def sample_key(weights: Mapping[Key, float], rng: random.Random) -> Key:
    return rng.choices(list(weights), list(weights.values()))[0]


def remove_accents(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.replace("’", "'"))
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def sample_example(bot: PracticeBot, rng: random.Random) -> Example:
    section = sample_key(SECTION_WEIGHTS, rng)
    template = rng.choice(getattr(bot, section))
    if section == "negatives":
        return Example(template)
    return parse_example(expand_template(template, bot.terms, rng, bot.unlisted, UNLISTED_RATE))


def synthesize_utterance(text: str, voice: str, rng: random.Random) -> Samples:
    """Synthesize `text` at a random speed, with 250 ms of silence at each end."""
    samples = synthesize_speech(remove_accents(text) if voice in FLITE_VOICES else text, voice)  # flite reads ASCII
    speed_percent = 100 + rng.randint(-MAX_SPEED_CHANGE_PERCENT, MAX_SPEED_CHANGE_PERCENT)
    resampler = Resampler(SAMPLE_RATE * speed_percent // 100)
    return np.pad(np.concatenate([resampler.push(samples), resampler.flush()]).clip(-1, 1), SAMPLE_RATE // 4)


def apply_condition(samples: Samples, clips: NoiseClips, rng: random.Random) -> tuple[Samples, dict[str, Any]]:
    """Return `samples` under a random acoustic condition, and the row's `environment`."""
    condition = sample_key(CONDITION_WEIGHTS, rng)
    if condition == "quiet":
        return samples, {"scene": "quiet", "snr_db": None}
    scene, clip = rng.choice(clips)
    noise = np.roll(clip, rng.randrange(len(clip)))
    if condition == "telephone":
        snr_db = rng.choice(TELEPHONE_SNRS_DB)
        return simulate_telephone(add_noise(samples, noise, snr_db)), {"scene": "telephone", "snr_db": snr_db}
    snr_db = sample_key(NOISE_SNR_DB_WEIGHTS, rng)
    return add_noise(samples, noise, snr_db), {"scene": scene, "snr_db": snr_db}


@cache
def load_vosk_model() -> vosk.Model:
    get_recognizer("vosk")  # downloads the model if necessary
    vosk.SetLogLevel(-2)  # suppresses one warning per out-of-vocabulary word of a grammar
    return vosk.Model(str(find_model()))


def transcribe_with_grammar(samples: Samples, bot: PracticeBot) -> Transcript:
    """Transcribe `samples` with Vosk and an n-gram model of the examples of `bot`, like a domain-adapted recognizer."""
    rng = random.Random(0)
    texts = (expand_template(rng.choice(bot.examples), bot.terms, rng) for _ in range(GRAMMAR_SENTENCE_COUNT))
    sentences = (" ".join(re.findall(r"[\w']+", remove_accents(parse_example(text).text).lower())) for text in texts)
    grammar = json.dumps([*filter(None, sentences), UNKNOWN_TOKEN])
    decoder = vosk.KaldiRecognizer(load_vosk_model(), SAMPLE_RATE, grammar)
    decoder.SetMaxAlternatives(MAX_NBEST_SIZE)
    results = [decoder.Result()] if decoder.AcceptWaveform(to_pcm16(samples)) else []
    return join_segments(
        [
            Alternative(" ".join(entry["text"].replace(UNKNOWN_TOKEN, "").split()), entry["confidence"])
            for entry in json.loads(result).get("alternatives", [])
        ]
        for result in [*results, decoder.FinalResult()]
    )


def record_row(bot: PracticeBot | None, example: Example, clips: NoiseClips, rng: random.Random) -> dict[str, Any]:
    """Return the row of `example` with a random voice, condition and recognizer. A general sentence has no `bot`."""
    voice = sample_key(VOICE_WEIGHTS, rng)
    samples, environment = apply_condition(synthesize_utterance(example.text, voice, rng), clips, rng)
    recognizer = sample_key(BOT_RECOGNIZER_WEIGHTS if bot else GENERAL_RECOGNIZER_WEIGHTS, rng)
    if bot and recognizer == "vosk:grammar":
        transcript = transcribe_with_grammar(samples, bot)
    else:
        transcript = get_recognizer(recognizer).transcribe(samples)
    return {
        "bot": bot and bot.name,
        "said": example.text,
        "entities": [{"entity": entity.entity, "value": entity.value} for entity in example.entities],
        "heard": transcript.text,
        "alternatives": [{"text": item.text, "score": round(item.score, 3)} for item in transcript.alternatives],
        "environment": environment,
        "recognizer": recognizer,
        "voice": voice,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("noise_directory", type=Path, help="a directory of audio clips, each named SCENE-anything")
    parser.add_argument("--count", type=int, required=True, help="the number of rows to append")
    parser.add_argument("--output", type=Path, default=RECORDED_ERRORS_PATH, help="the .jsonl.xz file to append to")
    arguments = parser.parse_args()

    rng = random.Random()  # unseeded, so that each run appends different rows
    clips = [(path.stem.partition("-")[0], read_audio(path)) for path in sorted(arguments.noise_directory.iterdir())]
    sources, sentences = [*load_bots(), *[None] * SENTENCES_WEIGHT], load_sentences()
    rows = []
    try:
        for _ in trange(arguments.count):
            bot = rng.choice(sources)
            example = sample_example(bot, rng) if bot else Example(rng.choice(sentences))
            rows.append(record_row(bot, example, clips, rng))
    finally:  # a single write, because a process killed with the stream open would leave the file truncated
        with lzma.open(arguments.output, "at", encoding="utf-8") as output:
            output.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


if __name__ == "__main__":
    main()
