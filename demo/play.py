"""Plays a call to the example bot through a local recognizer. `make demo` trains the bot and runs this."""

from pathlib import Path

from bot import MODEL_PATH, ROOT, run_rasa_server

from reheard.cli import main

RECOGNIZER = "whisper:base.en"  # a third of the default model's download size


def play_call(model_path: Path, rasa_url: str) -> int:
    """Run `reheard listen` on the clips, against the server at `rasa_url`, and return its exit status."""
    clips = sorted(map(str, (ROOT / "demo/clips").glob("*.ogg")))
    print(f"Playing {len(clips)} clips of synthetic speech through {RECOGNIZER}.\n", flush=True)
    return main(["listen", "--model", str(model_path), "--recognizer", RECOGNIZER, "--rasa", rasa_url, *clips])


if __name__ == "__main__":
    print("Starting Rasa on localhost...", flush=True)
    with run_rasa_server() as server:
        raise SystemExit(play_call(MODEL_PATH, server.url))
