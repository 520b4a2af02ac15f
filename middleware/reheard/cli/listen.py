"""`reheard listen`: recognize and repair speech from audio files or a microphone."""

import argparse
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from reheard.cli.argument_types import parse_positive_integer
from reheard.errors import ReheardError

if TYPE_CHECKING:
    from reheard.audio import Samples
    from reheard.integrations.rasa.rest_client import Conversation, Turn
    from reheard.listening import ListenerEvent

_ERASE_LINE = "\r\x1b[K"
_EDIT_MARKUP_PATTERN = re.compile(r"\[([^\[\]]*) → ([^\[\]]*)\]")
_COLOURED_EDIT_MARKUP = "[\x1b[31m\\1\x1b[0m → \x1b[1;32m\\2\x1b[0m]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument("audio", nargs="*", type=Path, metavar="AUDIO", help="audio files (default: the microphone)")
    parser.add_argument("--model", help="a directory from `reheard train`, or a Rasa model; its terms are the hints")
    parser.add_argument(
        "--recognizer",
        metavar="NAME[:MODEL]",
        help="whisper (the default), vosk, deepgram or openai; as in whisper:base.en or vosk:DIRECTORY",
    )
    parser.add_argument("--rasa", metavar="URL", help="send each turn to this Rasa server, and print its responses")
    parser.add_argument("--sender", help="the conversation's id in Rasa (default: a new id)")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each turn")
    parser.add_argument(
        "--silence-ms", type=parse_positive_integer, help="the silence that ends a turn (default: the recognizer's)"
    )
    parser.add_argument("--device", help="the microphone's index, or a substring of its name")
    parser.add_argument("--list-devices", action="store_true", help="list the microphones")


def run_command(arguments: argparse.Namespace) -> int:
    """Run the command with the parsed `arguments`. Return the exit status, which is 2 if any file failed."""
    # These imports are deferred, so that `reheard listen --help` is fast.
    from reheard.audio.files import stream_audio
    from reheard.audio.microphone import Microphone, list_microphones
    from reheard.integrations.rasa.rest_client import Conversation
    from reheard.listening import Listener
    from reheard.model import Model
    from reheard.recognizers import load_recognizer

    if arguments.list_devices:
        print(*list_microphones(), sep="\n")
        return 0
    microphone = None if arguments.audio else Microphone(arguments.device)
    model = Model.load(arguments.model, strict=True)
    conversation = Conversation(model, arguments.rasa, arguments.sender)
    recognizer = load_recognizer(arguments.recognizer)

    def process_audio(source_name: str, blocks: Iterable["Samples"]) -> int:
        listener = Listener(recognizer, conversation.get_biasing_phrases, arguments.silence_ms)
        return _process_events(source_name, listener.listen(blocks), conversation, arguments.json)

    if microphone:
        model.warm_up()
        with suppress(KeyboardInterrupt):
            print(f"Listening to {microphone.name}. Ctrl-C stops.", file=sys.stderr)
            process_audio("microphone", microphone)
        return 0
    exit_status = 0
    for path in arguments.audio:
        try:
            if not process_audio(path.stem, stream_audio(path)):
                print(f"reheard: {path}: no speech was detected", file=sys.stderr)
        except ReheardError as error:
            print(f"reheard: {path}: {str(error).removeprefix(f'{path}: ')}", file=sys.stderr)
            exit_status = 2
    return exit_status


def _process_events(
    source_name: str, events: Iterable["ListenerEvent"], conversation: "Conversation", as_json: bool
) -> int:
    """Pass each transcript in `events` to `conversation`, print the turn, and return the number of turns."""
    from reheard.listening import Interim

    turn_count = 0
    try:
        for event in events:
            _print_interim(event.text)
            if not isinstance(event, Interim):
                turn = conversation.take_turn(event)
                turn_count += 1
                _print_interim("")
                text = json.dumps({"id": source_name, **turn.to_json()}) if as_json else _format_turn(source_name, turn)
                print(text, flush=True)
    finally:
        _print_interim("")
    return turn_count


def _print_interim(text: str) -> None:
    if sys.stderr.isatty():
        print(_ERASE_LINE, text[2 - shutil.get_terminal_size().columns :], sep="", end="", file=sys.stderr, flush=True)


def _format_turn(source_name: str, turn: "Turn") -> str:
    repair, intent, environment = turn.parse_result.repair, turn.parse_result.intent, turn.transcript.environment
    markup = str(repair)
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        markup = _EDIT_MARKUP_PATTERN.sub(_COLOURED_EDIT_MARKUP, markup)
    fields = [
        ("heard", repair.heard),
        ("repaired", markup if repair.edits or repair.doubts else ""),
        ("intent", f"{intent.name} ({intent.confidence:.2f})" if intent else ""),
        ("entities", ", ".join(f"{entity.entity}: {entity.value}" for entity in repair.entities)),
        *(("bot", response) for response in turn.responses or ()),
    ]
    title = f"{source_name} ({environment.scene}, SNR {environment.snr_db:.0f} dB)"
    return "\n".join([title, *(f"  {label:<9}{text}" for label, text in fields if text)])
