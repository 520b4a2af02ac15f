"""Base class of the trainable components: option validation, training data conversion and cache fingerprints."""

import gc
import hashlib
import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rasa.engine.graph import ExecutionContext, GraphComponent, GraphSchema
from rasa.engine.storage.resource import Resource
from rasa.engine.storage.storage import ModelStorage
from rasa.nlu.utils.pattern_utils import read_lookup_table_file
from rasa.shared.exceptions import InvalidConfigException
from rasa.shared.nlu.training_data.training_data import TrainingData

import reheard
from reheard.errors import ReheardError
from reheard.ontology import Example, NluData
from reheard.transcript import Entity

_CACHE_FILE_SUFFIXES = (".pyc", ".nbi", ".nbc")  # Python's and Numba's compilation caches


class TrainableComponent(GraphComponent):
    """A component that rejects unknown options, and accepts a single value for an option that is a list."""

    def __init__(
        self, config: dict[str, Any], model_storage: ModelStorage, resource: Resource, graph_schema: GraphSchema
    ) -> None:
        """Raise InvalidConfigException if `config` has a key that `get_default_config` lacks."""
        defaults = self.get_default_config()
        self.config = {name: value for name, value in config.items() if name != "finetuning_epoch_fraction"}
        if unknown_names := sorted(self.config.keys() - defaults.keys()):
            raise InvalidConfigException(
                f"{type(self).__name__} has no option `{unknown_names[0]}`. Its options are: {', '.join(defaults)}."
            )
        for name, value in self.config.items():
            if defaults[name] == []:
                self.config[name] = _to_list(value)
        self.model_storage = model_storage
        self.resource = resource
        self.graph_schema = graph_schema

    @classmethod
    def create(
        cls,
        config: dict[str, Any],
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
    ) -> GraphComponent:
        """Return an untrained component with the options in `config`."""
        return cls(config, model_storage, resource, execution_context.graph_schema)

    @staticmethod
    def supported_languages() -> list[str]:
        """Return each spelling of the English language codes, because Rasa compares `language` by exact match."""
        regions = ("US", "GB", "AU", "CA", "IE", "IN", "NZ", "SG", "ZA")
        subtags = [subtag for region in regions for subtag in (region, region.lower())]
        return ["en", *(f"en{separator}{subtag}" for separator in "-_" for subtag in subtags)]

    @classmethod
    def fingerprint_addon(cls, config: dict[str, Any]) -> str:
        """Return a hash of the files that `config` names, reheard's code and the tagger's availability.

        Rasa's own cache key covers only the class and its options.
        """
        paths = [Path(item) for value in config.values() for item in _to_list(value) if isinstance(item, str) and item]
        digest = hashlib.sha256(b"tags" if importlib.util.find_spec("en_core_web_sm") else b"")
        for root in (Path(reheard.__file__).parent, Path(__file__).parent, *paths):
            for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
                if path.is_file() and path.suffix not in _CACHE_FILE_SUFFIXES:
                    digest.update(hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()


@contextmanager
def convert_errors() -> Iterator[None]:
    """Reraise ReheardError as InvalidConfigException, whose message Rasa prints.

    Rasa wraps other exception types in "Error running graph component".
    """
    try:
        yield
    except ReheardError as error:
        raise InvalidConfigException(str(error)) from error


@contextmanager
def freeze_gc() -> Iterator[None]:
    """Exclude existing objects from garbage collection, so that training does not rescan Rasa's and TensorFlow's."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def convert_training_data(training_data: TrainingData) -> NluData:
    """Return the examples, lookup tables and synonyms of `training_data`."""
    examples = tuple(
        Example(message.get("text"), message.get("intent"), tuple(map(_convert_entity, message.get("entities", []))))
        for message in training_data.nlu_examples
        if message.get("text")
    )
    lookups: dict[str, list[str]] = {}
    for table in training_data.lookup_tables:
        terms = table["elements"]
        lookups.setdefault(table["name"], []).extend(read_lookup_table_file(terms) if isinstance(terms, str) else terms)
    return NluData(examples, lookups, {text: str(value) for text, value in training_data.entity_synonyms.items()})


def _convert_entity(annotation: dict[str, Any]) -> Entity:
    return Entity(annotation["entity"], str(annotation["value"]), annotation["start"], annotation["end"])


def _to_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
