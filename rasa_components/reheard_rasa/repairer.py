"""The first component, which runs `Model.repair`. Rasa models store this module's path."""

from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from rasa.engine.graph import ExecutionContext, GraphComponent, GraphSchema
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.engine.storage.resource import Resource
from rasa.engine.storage.storage import ModelStorage
from rasa.graph_components.converters.nlu_message_converter import NLUMessageConverter
from rasa.nlu.classifiers.regex_message_handler import RegexMessageHandler
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.exceptions import InvalidConfigException
from rasa.shared.nlu.training_data.message import Message
from rasa.shared.nlu.training_data.training_data import TrainingData

from reheard.entity_merging import build_term_entities
from reheard.model import Model
from reheard.repair import Repairer as LibraryRepairer
from reheard.repair import RepairOptions
from reheard.transcript import Hint
from reheard_rasa.base_component import TrainableComponent, convert_errors, convert_training_data, freeze_gc
from reheard_rasa.messages import REPAIR_STATE_ATTRIBUTE, RepairState, convert_message
from reheard_rasa.restorer import Restorer
from reheard_rasa.slot_entities import SlotState
from reheard_rasa.slot_hints import read_slot_hints

# Keyed by Rasa's model id, for the channels' biasing phrases. An entry is removed when its Rasa model is unloaded.
LOADED_REPAIRERS: WeakValueDictionary[str, "Repairer"] = WeakValueDictionary()

_SERVING_OPTIONS: dict[str, Any] = {"extract_entities": False, "hint_slots": []}  # not passed to training


# Not registered as a featurizer, because Rasa copies featurizers into the end-to-end graph, which has no tracker.
@DefaultV1Recipe.register(DefaultV1Recipe.ComponentType.INTENT_CLASSIFIER, is_trainable=True)
class Repairer(TrainableComponent):
    """Replaces each message's text with the repaired text, which the later components process."""

    model: Model

    @staticmethod
    def get_default_config() -> dict[str, Any]:
        """Return the options of config.yml with their defaults."""
        return {"ontology": [], "sentences": [], "logs": []} | _SERVING_OPTIONS | RepairOptions().to_dict()

    def train(self, training_data: TrainingData) -> Resource:
        """Train on `training_data` and the configured files, and return the stored resource."""
        options = {name: value for name, value in self.config.items() if name not in _SERVING_OPTIONS}
        if not all(isinstance(name, str) for name in self.config["hint_slots"]):
            raise InvalidConfigException(f"`hint_slots` must be a list of slot names, not {self.config['hint_slots']}")
        with convert_errors(), freeze_gc(), self.model_storage.write_to(self.resource) as output_directory:
            LibraryRepairer.train(convert_training_data(training_data), **options).save(output_directory)
        return self.resource

    @classmethod
    def load(
        cls,
        config: dict[str, Any],
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
        **kwargs: Any,
    ) -> GraphComponent:
        """Return the component stored in `resource`.

        Raises:
            InvalidConfigException: It cannot be loaded, or the pipeline's components are in an invalid order.
        """
        component = cls(config, model_storage, resource, execution_context.graph_schema)
        if execution_context.is_finetuning:  # the repairer is trained from scratch, so it needs no stored state
            return component
        _check_component_order(execution_context.graph_schema)
        with convert_errors(), model_storage.read_from(resource) as directory:
            component.model = Model.load(directory)
            if execution_context.model_id:  # two loads of one Rasa model share the entry, and either keeps it alive
                component = LOADED_REPAIRERS.setdefault(execution_context.model_id, component)
            component.model.warm_up()
        return component

    def read_hints(self, tracker: DialogueStateTracker | None) -> tuple[str | Hint, ...]:
        """Return the valid hints in the slots of `tracker` that the option `hint_slots` names."""
        return tuple(read_slot_hints(tracker, self.config["hint_slots"]))

    def process(self, messages: list[Message], tracker: DialogueStateTracker | None = None) -> list[Message]:
        """Set `text`, `repair` and optionally `entities` in each of `messages`, and return them.

        `tracker` gives the dialogue context.
        """
        for message in messages:
            client_message = replace(convert_message(message, tracker), hints=self.read_hints(tracker))
            repair = self.model.repair(client_message)
            message.set("text", repair.text)
            message.set("repair", repair.to_json(), add_to_output=True)
            slots = SlotState.from_tracker(tracker, client_message.requested_slot)
            message.set(REPAIR_STATE_ATTRIBUTE, RepairState(self.model, client_message, repair, slots))
            if self.config["extract_entities"]:
                message.set("entities", build_term_entities(repair), add_to_output=True)
        return messages


def _check_component_order(schema: GraphSchema) -> None:
    """Check that the Repairer is first and one Restorer is last. Only `load` has the prediction graph to check."""
    for node in schema.nodes.values():
        if not (predecessor := schema.nodes.get(node.needs.get("messages", ""))):
            continue
        if issubclass(node.uses, Repairer) and predecessor.uses is not NLUMessageConverter:
            raise InvalidConfigException(
                f"{predecessor.uses.__name__} would process the text before it is repaired. "
                "Make `- name: reheard_rasa.Repairer` the first entry of `pipeline`, and train again."
            )
        if issubclass(predecessor.uses, Restorer) != (node.uses is RegexMessageHandler):
            raise InvalidConfigException(
                "The Repairer requires exactly one Restorer, at the end, or entity offsets would index the wrong text. "
                "Make `- name: reheard_rasa.Restorer` the last entry of `pipeline`, and train again."
            )
