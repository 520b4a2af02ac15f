"""Real Rasa models and servers. The fixtures have session scope, because each takes seconds to create."""

import asyncio
import json
import os
import sys
import uuid
from pathlib import Path

import httpx
import pytest
import yaml
from bot import QUIET_ENVIRONMENT, ROOT, run_rasa_server

os.environ.update(QUIET_ENVIRONMENT)
TRAVEL_BOT_DIRECTORY = Path(__file__).with_name("travel")


@pytest.fixture(scope="session", autouse=True)
def training_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RASA_CACHE_DIRECTORY", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def run_rasa_command(training_cache):
    """A function that runs `rasa ...` in this process, which avoids importing TensorFlow for each command."""
    main = pytest.importorskip("rasa.__main__", reason="requires Rasa").main

    def run_command(*arguments, cwd=ROOT):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(cwd)
            patch.setattr(sys, "argv", ["rasa", *map(str, arguments)])
            patch.setattr(sys, "path", [*sys.path])
            main()

    return run_command


@pytest.fixture(scope="session")
def example_model_path(run_rasa_command, tmp_path_factory):
    directory = tmp_path_factory.mktemp("pharmacy")
    run_rasa_command("train", "-d", "domain", "--out", directory, "--fixed-model-name", "pharmacy", "--quiet")
    return directory / "pharmacy.tar.gz"


class Bot:
    """A loaded Rasa model."""

    def __init__(self, model_path):
        from rasa.core.agent import Agent

        self.model_path = Path(model_path)
        self.agent = Agent.load(self.model_path)

    def parse(self, text, metadata=None, tracker=None):
        from rasa.core.channels import UserMessage

        message = UserMessage(text, metadata=metadata, message_id="1")
        return asyncio.run(self.agent.processor.parse_message(message, tracker))

    def parse_speech(self, text, **asr):
        return self.parse(text, {"asr": asr})

    def take_turn(self, text, sender_id, metadata):
        """Process one turn, and return the conversation's tracker."""
        from rasa.core.channels import UserMessage

        from reheard_rasa.turn import take_turn

        asyncio.run(take_turn(self.agent, UserMessage(text, sender_id=sender_id, metadata=metadata)))
        return asyncio.run(self.agent.tracker_store.retrieve(sender_id))


@pytest.fixture(scope="session")
def pharmacy_bot(example_model_path):
    return Bot(example_model_path)


@pytest.fixture(scope="session")
def train_bot(run_rasa_command, tmp_path_factory):
    """A function that trains and loads a pipeline on the bot in travel/, and its dialogue model if given policies."""
    from rasa import model_training

    def train_bot(pipeline, policies=(), data_directory=TRAVEL_BOT_DIRECTORY, **options):
        directory = tmp_path_factory.mktemp("bot")
        config = {"recipe": "default.v1", "assistant_id": "test", "language": "en-GB"}
        config["pipeline"] = [{"name": entry} if isinstance(entry, str) else entry for entry in pipeline]
        config["policies"] = [{"name": name} for name in policies]
        (path := directory / "config.yml").write_text(json.dumps(config))
        if policies:
            domain_path = str(data_directory / "domain.yml")
            return Bot(model_training.train(domain_path, str(path), [str(data_directory)], str(directory)).model)
        return Bot(model_training.train_nlu(str(path), str(data_directory / "nlu.yml"), str(directory), **options))

    return train_bot


@pytest.fixture(scope="session")
def serve(example_model_path, tmp_path_factory):
    """`with serve(credentials) as server:` runs the example bot with those channels and Rasa's HTTP API."""

    def serve(credentials, endpoints=None, environment=None):
        directory = tmp_path_factory.mktemp("server")
        (directory / "credentials.yml").write_text(yaml.safe_dump(credentials))
        (directory / "endpoints.yml").write_text(yaml.safe_dump(endpoints or {}))
        arguments = ["--enable-api", "--endpoints", directory / "endpoints.yml"]
        return run_rasa_server(
            example_model_path, directory / "credentials.yml", arguments=arguments, environment=environment
        )

    return serve


@pytest.fixture(scope="session")
def example_server(serve):
    with serve({"reheard_rasa.RestChannel": None, "reheard_rasa.TwilioVoiceChannel": None}) as server:
        yield server


class RestConversation:
    """A client for one conversation over the REST channel."""

    def __init__(self, client):
        self.client, self.sender_id = client, uuid.uuid4().hex

    def post_message(self, text, metadata, **query):
        body = {"sender": self.sender_id, "message": text, "metadata": metadata}
        return self.client.post("/webhooks/rest/webhook", json=body, params=query).raise_for_status()

    def send_speech(self, text, **asr):
        return " ".join(response["text"] for response in self.post_message(text, {"asr": asr}).json())

    def get_tracker(self):
        response = self.client.get(f"/conversations/{self.sender_id}/tracker", params={"include_events": "ALL"})
        return response.raise_for_status().json()

    def get_user_events(self):
        return [event for event in self.get_tracker()["events"] if event["event"] == "user"]


@pytest.fixture
def rest_conversation(example_server):
    with httpx.Client(base_url=example_server.url, timeout=60, trust_env=False) as client:
        yield RestConversation(client)
