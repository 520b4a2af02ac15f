"""The web client in Chromium, with a WAV file as its microphone input."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from reheard.audio.pcm import to_wav

# Headless Chromium has no voices. This stub reports `speaking` from `speak` until the test resets it.
SPEECH_SYNTHESIS_STUB = """
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
Object.defineProperty(window, "speechSynthesis", {value: {
  utterances: [], speaking: false, cancel() {},
  getVoices: () => [{name: "remote", lang: "en-US", default: true}, {name: "local", lang: "en-GB", localService: true}],
  speak(utterance) { this.utterances.push([utterance.voice.name, utterance.text]); this.speaking = true; },
}});
"""
TIMEOUT_MS = 60_000


@pytest.fixture
def open_page(conversation, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    errors = []
    with ExitStack() as stack:
        playwright = stack.enter_context(sync_playwright())

        def open_page(microphone_samples=None, token=None):
            flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
            if microphone_samples is not None:
                (path := tmp_path / "microphone.wav").write_bytes(to_wav(microphone_samples))
                flags.append(f"--use-file-for-fake-audio-capture={path}%noloop")
            page = stack.enter_context(playwright.chromium.launch(executable_path=chromium, args=flags)).new_page()
            page.on("pageerror", errors.append)
            page.on("console", lambda message: message.type == "error" and errors.append(message.text))
            page.on(
                "request", lambda request: request.url.startswith(conversation.server.url) or errors.append(request)
            )
            page.add_init_script(SPEECH_SYNTHESIS_STUB)
            page.goto(f"{conversation.server.url}/webhooks/voice/talk#token={token or conversation.create_token()}")
            return page

        yield open_page
    assert not errors


def test_spoken_turn_is_displayed_and_microphone_is_muted_during_playback(open_page, synthesize_turns, conversation):
    page, audio_frames = open_page(synthesize_turns("I need a refill of metformin.")), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: audio_frames.append(len(frame))))
    page.get_by_role("button", name="Talk").click()
    expect(page.locator(".bot")).to_have_text("At which branch will you pick it up?", timeout=TIMEOUT_MS)
    expect(page.locator(".user small")).to_contain_text("medicine metformin")
    assert page.evaluate("speechSynthesis.utterances") == [["local", "At which branch will you pick it up?"]]

    expect(page.get_by_role("status")).to_have_text("The bot is speaking")
    page.wait_for_timeout(200)
    audio_frames.clear()
    page.wait_for_timeout(500)
    assert not audio_frames
    page.evaluate("speechSynthesis.speaking = false")
    expect(page.get_by_role("status")).to_have_text("Listening…")
    page.wait_for_timeout(500)
    assert audio_frames
    assert len(conversation.fetch_user_events()) == 1


def test_edit_offsets_count_code_points_and_html_is_escaped(open_page):
    page = open_page()
    # The input field sends typed text, which is never repaired, so the frame is rewritten to mark it as spoken.
    page.evaluate("""() => {
      const send = WebSocket.prototype.send;
      WebSocket.prototype.send = function (frame) { send.call(this, frame.replace('"asr":false', '"asr":{}')); };
    }""")
    page.get_by_label("Type a message").fill("💊 <img src=x> pick it up at harbor key")
    page.keyboard.press("Enter")
    expect(page.locator(".user del")).to_have_text("harbor key", timeout=TIMEOUT_MS)
    expect(page.locator(".user p")).to_have_text("💊 <img src=x> pick it up at harbor keyHarbor Quay")


def test_expired_token_error_is_displayed(open_page, conversation):
    page = open_page(token=conversation.create_token(lifetime_s=-1))
    page.get_by_role("button", name="Talk").click()
    expect(page.locator(".error")).to_have_text("Not connected: the token has expired.", timeout=TIMEOUT_MS)
