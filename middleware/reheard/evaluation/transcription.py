"""Transcribes a row's recording as a live bot would: with biasing phrases and an estimate of the environment."""

from dataclasses import replace

from reheard.audio.environment import estimate_environment
from reheard.audio.files import read_audio
from reheard.io.utterances import LabelledUtterance
from reheard.model import Model
from reheard.recognizers import Recognizer


def transcribe_row(row: LabelledUtterance, recognizer: Recognizer, model: Model) -> LabelledUtterance:
    """Return `row` with the hypothesis, N-best list and environment of `row.audio`, which must be set.

    `recognizer` is biased with the row's hints, then with the phrases of `model` for the row's dialogue context.

    Raises:
        ReheardError: The recording cannot be read or recognized.
    """
    assert row.audio
    samples, context = read_audio(row.audio), row.transcript
    phrases = model.get_biasing_phrases(prompt=context.prompt, requested_slot=context.requested_slot)
    recognized = recognizer.transcribe(samples, [*context.hint_texts, *phrases])
    transcript = replace(
        context, text=recognized.text, alternatives=recognized.alternatives, environment=estimate_environment(samples)
    )
    return replace(row, transcript=transcript)
