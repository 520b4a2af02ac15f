"""The component that runs `Model.classify`, as a replacement for DIET. Rasa models store this module's path."""

import uuid
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rasa.engine.graph import ExecutionContext, GraphComponent
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.engine.storage.resource import Resource
from rasa.engine.storage.storage import ModelStorage
from rasa.nlu.classifiers.classifier import IntentClassifier as RasaIntentClassifier
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.nlu.training_data.message import Message
from rasa.shared.nlu.training_data.training_data import TrainingData

from reheard import storage
from reheard.intent import IntentClassifier, IntentOptions
from reheard.io.text_files import Paths
from reheard.model import Model
from reheard.ontology import Ontology
from reheard_rasa.base_component import TrainableComponent, convert_errors, convert_training_data, freeze_gc
from reheard_rasa.messages import REPAIR_STATE_ATTRIBUTE, convert_message
from reheard_rasa.repairer import Repairer


@DefaultV1Recipe.register(DefaultV1Recipe.ComponentType.INTENT_CLASSIFIER, is_trainable=True)
class PhoneticIntentClassifier(TrainableComponent, RasaIntentClassifier):
    """Classifies intents from the repaired text, the hypothesis and the N-best list. The Repairer is optional."""

    model: Model | None = None

    @staticmethod
    def get_default_config() -> dict[str, Any]:
        """Return the options of config.yml with their defaults."""
        return {"logs": [], "ontology": [], "ranking_length": 10} | IntentOptions().to_dict()

    def train(self, training_data: TrainingData) -> Resource:
        """Train on `training_data`, from the loaded weights when fine-tuning, and return the stored resource."""
        options = {name: value for name, value in self.config.items() if name != "ranking_length"}
        start_from = self.model.classifier if self.model else None
        with convert_errors(), freeze_gc(), self.model_storage.write_to(self.resource) as output_directory:
            if options["logs"] and not options["ontology"]:
                options["ontology"] = self._find_repairer_ontology()
            classifier = IntentClassifier.train(convert_training_data(training_data), start_from=start_from, **options)
            classifier.save(output_directory)
        return self.resource

    def _find_repairer_ontology(self) -> Ontology | Paths:
        """Return the ontology of the pipeline's Repairer, whether Rasa is training it or has it in the cache."""
        for node in self.graph_schema.nodes.values():
            if issubclass(node.uses, Repairer):
                paths: Paths = node.config.get("ontology") or ()
                return paths
            if isinstance(cached := node.config.get("output"), Resource):
                with suppress(ValueError), self.model_storage.read_from(cached) as directory:  # raised if it is empty
                    if (directory / storage.FILE_NAME).exists() and "repairer" in storage.load(directory):
                        return Model.load(directory).repairer.ontology
        return ()

    @classmethod
    def fingerprint_addon(cls, config: dict[str, Any]) -> str:
        """Return a cache key, which never matches if the training depends on the Repairer's ontology.

        That ontology is not in `config`, and a cached classifier could have learned a slot that is now in `keep_slots`.
        """
        depends_on_repairer = config.get("logs") and not config.get("ontology")
        return uuid.uuid4().hex if depends_on_repairer else super().fingerprint_addon(config)

    @classmethod
    def load(
        cls,
        config: dict[str, Any],
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
        **kwargs: Any,
    ) -> GraphComponent:
        """Return the component stored in `resource`. Raise InvalidConfigException if it cannot be loaded."""
        component = cls(config, model_storage, resource, execution_context.graph_schema)
        with convert_errors(), model_storage.read_from(resource) as directory:
            component.model = Model.load(directory)
            assert component.model.classifier, "`train` stores a classifier"
            component.model.classifier.warm_up()  # this model's repairer is untrained, and never runs
        return component

    def process(self, messages: list[Message], tracker: DialogueStateTracker | None = None) -> list[Message]:
        """Set `intent` and `intent_ranking` in each of `messages`, and return them. `tracker` gives the context."""
        assert self.model, "Rasa calls `load` before `process`"
        for message in messages:
            if state := message.get(REPAIR_STATE_ATTRIBUTE):
                # A custom component may have changed the text since the Repairer.
                intent = self.model.classify(state.message, replace(state.repair, text=message.get("text")))
                # The last stage needs the examples' intents, which in format 1 only the classifier stores.
                model = replace(state.model, classifier=self.model.classifier)
                message.set(REPAIR_STATE_ATTRIBUTE, replace(state, model=model))
            else:
                intent = self.model.classify(convert_message(message, tracker))
            assert intent, "the model has a classifier"
            ranking = [
                {"name": name, "confidence": confidence}
                for name, confidence in intent.ranking[: self.config["ranking_length"] or None]
            ]
            message.set("intent", {"name": intent.name, "confidence": intent.confidence}, add_to_output=True)
            message.set("intent_ranking", ranking, add_to_output=True)
        return messages
