"""The last component, which runs `Model.finalize`. Rasa models store this module's path."""

from dataclasses import replace
from typing import Any

from rasa.engine.graph import ExecutionContext, GraphComponent
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.engine.storage.resource import Resource
from rasa.engine.storage.storage import ModelStorage
from rasa.nlu.tokenizers.tokenizer import Token
from rasa.nlu.tokenizers.whitespace_tokenizer import WhitespaceTokenizer
from rasa.shared.nlu.training_data.message import Message

from reheard.entity_merging import has_span
from reheard.intent import Intent
from reheard.intent.confirmation import DEFAULT_AFFIRM_INTENT, DEFAULT_DENY_INTENT, replace_intent
from reheard.model import ParseResult
from reheard.spans import map_span_to_hypothesis
from reheard.transcript import Repair
from reheard_rasa.messages import REPAIR_STATE_ATTRIBUTE, RepairState, TurnMetadata
from reheard_rasa.slot_entities import build_slot_entities


@DefaultV1Recipe.register(DefaultV1Recipe.ComponentType.ENTITY_EXTRACTOR, is_trainable=False)
class Restorer(GraphComponent):
    """Finalizes the other components' output, and restores the hypothesis. Entities keep their repaired values."""

    def __init__(self) -> None:
        self.tokenizer = WhitespaceTokenizer(WhitespaceTokenizer.get_default_config())

    @classmethod
    def create(
        cls,
        config: dict[str, Any],
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
    ) -> GraphComponent:
        """Return the component, which has no options and no stored state."""
        return cls()

    def process(self, messages: list[Message]) -> list[Message]:
        """Update those of `messages` that the Repairer processed, and return `messages`.

        A message with `TurnMetadata` keeps the repaired text.
        """
        for message in messages:
            if not (state := message.data.pop(REPAIR_STATE_ATTRIBUTE, None)):
                continue
            _finalize_message(message, state)
            if state.repair.text != state.repair.heard and not isinstance(message.get("metadata"), TurnMetadata):
                self._restore_hypothesis(message, state.repair)
        return messages

    def _restore_hypothesis(self, message: Message, repair: Repair) -> None:
        message.set("text", repair.heard)
        for entity in filter(has_span, [*message.get("entities"), *message.get("rejected_entities", ())]):
            entity["start"], entity["end"] = map_span_to_hypothesis(repair, entity["start"], entity["end"])
        if tokens := message.get("text_tokens"):
            message.set("text_tokens", self._map_tokens_to_hypothesis(tokens, message, repair))

    def _map_tokens_to_hypothesis(self, tokens: list[Token], message: Message, repair: Repair) -> list[Token]:
        """Keep the pipeline's `tokens` for unedited words, and tokenize the remaining text at whitespace."""
        unedited_tokens, covered_offsets = [], set[int]()
        for token in tokens:
            start, end = map_span_to_hypothesis(repair, token.start, token.end)
            if repair.heard[start:end] == token.text:
                unedited_tokens.append(Token(token.text, start, end, token.data, token.lemma))
                covered_offsets.update(range(start, end))
        remaining_tokens = [
            token
            for token in self.tokenizer.tokenize(message, "text")
            if covered_offsets.isdisjoint(range(token.start, token.end))
        ]
        return sorted(unedited_tokens + remaining_tokens)


def _finalize_message(message: Message, state: RepairState) -> None:
    """Run the last stage on the intent and the entities of `message`, whichever components set them."""
    intent_fields = message.get("intent") or {}
    name = intent_fields.get("name")
    ranking = tuple((item["name"], item["confidence"]) for item in message.get("intent_ranking") or ())
    intent = Intent(name, intent_fields.get("confidence", 0.0), ranking) if name else None
    result = state.model.finalize(state.message, state.repair, intent, message.get("entities", []))
    result = result if result.repair.shadow else _add_slot_entities(result, state)
    message.set("entities", result.entities, add_to_output=True)
    message.set("repair", result.repair.to_json(), add_to_output=True)
    if result.rejected_entities:
        message.set("rejected_entities", result.rejected_entities, add_to_output=True)
    if result.intent and result.intent is not intent:
        message.set("intent", {"name": result.intent.name, "confidence": result.intent.confidence}, add_to_output=True)
        items = [{"name": name, "confidence": confidence} for name, confidence in result.intent.ranking]
        message.set("intent_ranking", items, add_to_output=True)


def _add_slot_entities(result: ParseResult, state: RepairState) -> ParseResult:
    """Return `result` with the entities that update slots. A yes that resumes a queue becomes an answer."""
    repairer, intent = state.model.repairer, result.intent
    affirm_intent = repairer.options.affirm_intent or DEFAULT_AFFIRM_INTENT
    answers = {affirm_intent: True, repairer.options.deny_intent or DEFAULT_DENY_INTENT: False}
    answer = answers.get(intent.name) if intent else None
    if answer and (entity_type := state.slots.find_resumed_type()):
        intent = replace_intent(intent, repairer.example_patterns.get_answer_intent(entity_type), affirm_intent)
    entities = (*result.entities, *build_slot_entities(result, state.slots, answer))
    return replace(result, intent=intent, merged_entities=entities)
