"""Serves the example bot's voice page on localhost, until Ctrl-C."""

import argparse
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import yaml
from bot import MODEL_PATH, run_rasa_server

from reheard_rasa.voice_token import mint_token

TOKEN_LIFETIME_S = 8 * 3600


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", type=Path, default=MODEL_PATH, help="a Rasa model archive (default: the example bot's)"
    )
    parser.add_argument("--recognizer", metavar="NAME", help="as for `reheard listen`")
    parser.add_argument("--port", type=int, help="default: any free port")
    arguments = parser.parse_args()

    secret = secrets.token_urlsafe()
    print("Starting Rasa…", flush=True)
    with tempfile.TemporaryDirectory() as directory, suppress(KeyboardInterrupt):
        credentials_path = Path(directory, "credentials.yml")
        channel_options = {"secret": "${REHEARD_VOICE_SECRET}", "recognizer": arguments.recognizer}
        credentials_path.write_text(yaml.safe_dump({"reheard_rasa.VoiceChannel": channel_options}))
        with run_rasa_server(
            arguments.model, credentials_path, arguments.port, (), {"REHEARD_VOICE_SECRET": secret}
        ) as server:
            token = mint_token(secret, "talk", TOKEN_LIFETIME_S)
            print(f"Open this in a browser. Ctrl-C stops the server.\n\n{server.url}/webhooks/voice/talk#token={token}")
            print(flush=True)
            server.process.wait()
            raise SystemExit(f"{server.log.read_text(errors='replace')}\nRasa has stopped.")


if __name__ == "__main__":
    main()
