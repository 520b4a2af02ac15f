"""A model's predictions for one row at each stage of the repair, for an ablation by step."""

from collections.abc import Container
from dataclasses import replace

from reheard.evaluation.metrics import Prediction
from reheard.io.utterances import LabelledUtterance
from reheard.model import Model
from reheard.transcript import Environment, Repair, Transcript, apply_edits

REPAIR_STEPS = ("match", "map", "fill", "grammar")  # the values of `Edit.step`, in cumulative order
HYPOTHESIS_STAGE = "heard"
FINAL_STAGE = REPAIR_STEPS[-1]
REFERENCE_STAGE = "typed"


def apply_steps(repair: Repair, steps: Container[str]) -> str:
    """Return the hypothesis of `repair` with only the edits of `steps` applied."""
    return apply_edits(repair.heard, (edit for edit in repair.edits if edit.step in steps))


def predict_stages(model: Model, row: LabelledUtterance, repair: Repair) -> dict[str, Prediction]:
    """Return the predictions of `model` for `row`, by stage. `repair` is the model's repair of the row.

    The stages are `HYPOTHESIS_STAGE` (no edits), each of `REPAIR_STEPS` (its edits and those of earlier steps) and, if
    the row has a reference and an intent or entity label, `REFERENCE_STAGE` (the reference as typed input).
    """

    def predict_text(transcript: Transcript, text: str, text_repair: Repair | None = None) -> Prediction:
        # Typed input is never edited, so its repair only extracts the entities.
        text_repair = text_repair or model.repair(_to_typed_transcript(row.transcript, text))
        intent = model.classify(transcript, text_repair) if row.intent else None
        result = model.finalize(transcript, text_repair, intent)
        # Without a classifier only a yes or a no has an intent, so intents are not scored.
        return Prediction.from_repair(result.repair, result.intent.name if intent and result.intent else None)

    predictions_by_text = {repair.text: predict_text(row.transcript, repair.text, repair)}
    predictions = {}
    for step_count, stage in enumerate((HYPOTHESIS_STAGE, *REPAIR_STEPS)):
        text = apply_steps(repair, REPAIR_STEPS[:step_count])
        if text not in predictions_by_text:
            predictions_by_text[text] = predict_text(row.transcript, text)
        predictions[stage] = predictions_by_text[text]
    if row.reference is not None and (row.intent or row.entities is not None):
        predictions[REFERENCE_STAGE] = predict_text(_to_typed_transcript(row.transcript, row.reference), row.reference)
    return predictions


def _to_typed_transcript(transcript: Transcript, text: str) -> Transcript:
    return replace(transcript, text=text, alternatives=(), environment=Environment(), spoken=False)
