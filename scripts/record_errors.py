"""Record how a real recognizer misrecognizes synthetic speech, as rows from which the simulator's table is built.

Each run is one pass over the simulator's sentences, in new voices and noises for each seed:

    python scripts/record_errors.py NOISE_DIRECTORY pairs.jsonl --recognizer whisper:tiny.en --seed 1
    python scripts/record_errors.py NOISE_DIRECTORY pairs.jsonl --recognizer vosk --seed 2
"""

import argparse
import json
from importlib.resources import files
from pathlib import Path

import numpy as np
from tqdm import tqdm

from reheard.audio import SAMPLE_RATE
from reheard.audio.augmentation import add_noise
from reheard.audio.files import read_audio
from reheard.recognizers import load_recognizer
from reheard.tts.engines import list_voices, synthesize_speech

SNR_PROBABILITIES = {None: 0.15, 20: 0.15, 10: 0.25, 5: 0.27, 0: 0.18}  # None is quiet; most errors come in noise


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("noise", type=Path, help="a directory of clips, each named SCENE-anything")
    parser.add_argument("out", type=Path, help="the JSON Lines file to append to")
    parser.add_argument("--recognizer", default="whisper:tiny.en")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    rng = np.random.default_rng(arguments.seed)
    recognizer = load_recognizer(arguments.recognizer)
    clips = [(path.stem.partition("-")[0], read_audio(path)) for path in sorted(arguments.noise.iterdir())]
    sentences = (files("reheard.simulator") / "sentences.txt").read_text(encoding="utf-8").splitlines()
    with arguments.out.open("a", encoding="utf-8", buffering=1) as out:
        for index in tqdm(rng.permutation(len(sentences))):
            samples = np.pad(synthesize_speech(sentences[index], str(rng.choice(list_voices()))), SAMPLE_RATE // 4)
            scene, snr_db = (
                "quiet",
                list(SNR_PROBABILITIES)[rng.choice(len(SNR_PROBABILITIES), p=list(SNR_PROBABILITIES.values()))],
            )
            if snr_db is not None:
                scene, clip = clips[rng.integers(len(clips))]
                samples = add_noise(samples, np.roll(clip, rng.integers(len(clip))), snr_db)
            transcript = recognizer.transcribe(samples)
            row = {
                "id": f"{arguments.recognizer}-{arguments.seed}-{index}",
                "said": sentences[index],
                "heard": transcript.text,
                **transcript.to_asr_metadata(),
                "environment": {"scene": scene, "snr_db": snr_db},
                "recognizer": arguments.recognizer,
            }
            print(json.dumps(row), file=out)


if __name__ == "__main__":
    main()
