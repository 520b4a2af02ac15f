import json
import os
import pty
import re
import subprocess
import sys
import threading

import pytest
from bot import find_free_port
from play import play_call

AMBIGUOUS_TERM = "hydrozine"
CLARIFICATION_PATTERN = re.compile(r"Did you say (hydralazine|hydroxyzine) or (hydralazine|hydroxyzine)\?")
ORDER = "refill my losartan at Millbrook"
READ_BACK = "That's a refill of {}, to pick up at Millbrook. Shall I order it?"


def test_order_is_read_back_and_slots_reset_afterwards(rest_conversation):
    assert "Which medicine" in rest_conversation.send_speech("I need a refill")
    assert "which branch" in rest_conversation.send_speech("ator vastatin")
    assert "refill of atorvastatin, to pick up at Harbor Quay" in rest_conversation.send_speech("harbor key")
    assert rest_conversation.send_speech("yes please").startswith("Done. Your atorvastatin")
    assert "Which medicine" in rest_conversation.send_speech("I have another prescription to refill")


@pytest.mark.parametrize("reply", ["yes, at Alder Park", "no, at Alder Park"])
def test_changed_order_is_read_back_again(rest_conversation, reply):
    rest_conversation.send_speech("refill my losartan at Millbrook")
    response = rest_conversation.send_speech(reply)
    assert response == "That's a refill of losartan, to pick up at Alder Park. Shall I order it?"


def test_denial_places_no_order(rest_conversation):
    rest_conversation.send_speech("refill my losartan at Millbrook")
    assert rest_conversation.send_speech("no").startswith("This refill is not ordered yet.")
    assert rest_conversation.send_speech("cancel that") == "All right, I won't order this refill."


@pytest.mark.parametrize(
    "previous_text", ["hello", "I need a refill", "refill my losartan", "refill my losartan at Millbrook"]
)
def test_doubt_triggers_clarification_and_resets_slot(rest_conversation, previous_text):
    rest_conversation.send_speech(previous_text)
    assert CLARIFICATION_PATTERN.search(rest_conversation.send_speech(f"refill my {AMBIGUOUS_TERM}"))
    assert rest_conversation.get_tracker()["slots"]["medicine"] is None
    assert "Which medicine" in rest_conversation.send_speech("yes")
    rest_conversation.send_speech("hydroxyzine")
    assert rest_conversation.get_tracker()["slots"]["medicine"] == "hydroxyzine"


def test_triple_disambiguates_doubted_term(rest_conversation):
    rest_conversation.send_speech(f"refill my {AMBIGUOUS_TERM}")
    rest_conversation.send_speech(f"{AMBIGUOUS_TERM} for blood pressure")
    assert rest_conversation.get_tracker()["slots"]["medicine"] == "hydralazine"


@pytest.mark.parametrize(
    ("reply", "candidate_index"), [("the first one", 0), ("the latter", 1), ("not the first one", 1)]
)
def test_position_resolves_doubt(rest_conversation, reply, candidate_index):
    question = rest_conversation.send_speech(f"refill my {AMBIGUOUS_TERM} at Millbrook")
    expected_medicine = CLARIFICATION_PATTERN.search(question).groups()[candidate_index]
    assert rest_conversation.send_speech(reply) == READ_BACK.format(expected_medicine)


def test_purpose_resolves_doubt_after_pause(rest_conversation):
    rest_conversation.send_speech(f"refill my {AMBIGUOUS_TERM} at Millbrook")
    assert CLARIFICATION_PATTERN.search(rest_conversation.send_speech("hold on"))
    assert rest_conversation.send_speech("it's for itching") == READ_BACK.format("hydroxyzine")
    assert rest_conversation.get_user_events()[-1]["parse_data"]["intent"]["name"] == "inform"


@pytest.mark.parametrize(
    ("reply", "expected_response"),
    [("yes", READ_BACK.format("Fortex Plus")), ("no", "All right, let's try again. Which medicine do you need?")],
)
def test_reply_to_single_candidate_places_no_order(rest_conversation, reply, expected_response):
    hints = [{"text": "Fortex Plus", "entity": "medicine"}]
    rest_conversation.send_speech(ORDER)
    question = rest_conversation.send_speech("no, make it Fortex", hints=hints)
    assert question.endswith("Did you say Fortex Plus?")
    assert rest_conversation.send_speech(reply, hints=hints) == expected_response


@pytest.mark.parametrize("text", ["lisinopril, not losartan", "not losartan lisinopril", "metformin sorry lisinopril"])
def test_correction_at_read_back_replaces_medicine(rest_conversation, text):
    rest_conversation.send_speech(ORDER)
    assert rest_conversation.send_speech(text) == READ_BACK.format("lisinopril")
    assert len(rest_conversation.get_user_events()[-1]["parse_data"]["rejected_entities"]) == 1


@pytest.mark.parametrize(
    ("text", "expected_values"),
    [
        ("not losartan", (None, "Millbrook")),
        ("anywhere but Millbrook", ("losartan", None)),
        ("not metformin", ("losartan", "Millbrook")),
        (f"not {AMBIGUOUS_TERM}", ("losartan", "Millbrook")),
    ],
)
def test_rejection_resets_only_slot_that_holds_value(rest_conversation, text, expected_values):
    rest_conversation.send_speech(ORDER)
    assert "Did you say" not in rest_conversation.send_speech(text)
    slots = rest_conversation.get_tracker()["slots"]
    assert (slots["medicine"], slots["branch"]) == expected_values


@pytest.mark.parametrize(
    ("previous_text", "text"),
    [("hello", "I need a refill of Tylenol"), ("I need a refill", "Tylenol"), (ORDER, "no, make it Tylenol")],
)
def test_unlisted_medicine_is_reported(rest_conversation, previous_text, text):
    rest_conversation.send_speech(previous_text)
    assert "I heard Tylenol, which is not on my list." in rest_conversation.send_speech(text)
    assert rest_conversation.get_tracker()["slots"]["medicine"] is None
    assert rest_conversation.send_speech("metformin at Millbrook") == READ_BACK.format("metformin")


def test_unlisted_medicine_is_reported_beside_listed_one(rest_conversation):
    response = rest_conversation.send_speech("I need metformin and Tylenol")
    assert response.startswith("I heard Tylenol, which is not on my list. I can refill metformin.")


def test_medicines_are_ordered_one_at_a_time(rest_conversation):
    response = rest_conversation.send_speech("refill my metformin, warfarin and losartan")
    assert response.startswith("One at a time: first metformin, then warfarin and losartan.")
    assert rest_conversation.send_speech("Millbrook") == READ_BACK.format("metformin")
    for ordered_medicine, next_medicine in (("metformin", "warfarin"), ("warfarin", "losartan")):
        response = rest_conversation.send_speech("yes")
        assert response.startswith(f"Done. Your {ordered_medicine}")
        assert f"You also asked for {next_medicine}." in response
        assert rest_conversation.send_speech("yes").endswith(READ_BACK.format(next_medicine))
    assert rest_conversation.send_speech("yes") == "Done. Your losartan will be ready at Millbrook tomorrow after ten."


def test_added_medicine_is_queued_and_can_be_declined(rest_conversation):
    rest_conversation.send_speech(ORDER)
    assert rest_conversation.send_speech("and metformin too").endswith(READ_BACK.format("losartan"))
    assert "You also asked for metformin." in rest_conversation.send_speech("yes")
    assert rest_conversation.send_speech("no thanks") == "All right. Is there anything else?"
    assert rest_conversation.send_speech("I need a refill") == "Which medicine do you need?"


def test_certain_medicine_waits_for_doubted_one(rest_conversation):
    assert CLARIFICATION_PATTERN.search(rest_conversation.send_speech(f"{ORDER} and my {AMBIGUOUS_TERM}"))
    assert rest_conversation.send_speech("for itching") == READ_BACK.format("hydroxyzine")
    assert "You also asked for losartan." in rest_conversation.send_speech("yes")


@pytest.mark.parametrize("text", ["let me think", "um, give me a second"])
def test_hesitation_keeps_order(rest_conversation, text):
    rest_conversation.send_speech(ORDER)
    assert rest_conversation.send_speech(text) == f"Take your time. {READ_BACK.format('losartan')}"
    assert rest_conversation.send_speech("yes").startswith("Done. Your losartan")


@pytest.mark.parametrize(
    ("text", "expected_response"),
    [
        ("cancel that", "No refill is in progress. To cancel one that is already ordered, please call your branch."),
        ("let me talk to a pharmacist", "That needs a pharmacist. Please call your branch"),
    ],
)
def test_response_after_order_does_not_deny_it(rest_conversation, text, expected_response):
    rest_conversation.send_speech(ORDER)
    assert rest_conversation.send_speech("yes").startswith("Done.")
    assert rest_conversation.send_speech(text).startswith(expected_response)


def test_demo_clips_order_refill(example_model_path, example_server, capsys):
    assert play_call(example_model_path, example_server.url) == 0
    assert "Done. Your metoprolol will be ready at Harbor Quay" in capsys.readouterr().out


def test_rasa_data_validate_finds_no_conflicts(run_rasa_command, caplog):
    run_rasa_command("data", "validate", "-d", "domain", "--verbose")
    assert "No story structure conflicts found" in caplog.text


def test_test_stories_pass(run_rasa_command, example_model_path, tmp_path):
    arguments = ["test", "core", "--stories", "tests/bot", "--fail-on-prediction-errors", "--no-plot", "--quiet"]
    run_rasa_command(*arguments, "-m", example_model_path, "--out", tmp_path)
    report = json.loads((tmp_path / "story_report.json").read_text())
    assert report["conversation_accuracy"] == {"accuracy": 1, "correct": 3, "with_warnings": 0, "total": 3}


def test_rasa_shell_repairs_input(example_model_path):
    controller_fd, terminal_fd = pty.openpty()
    command = ["shell", "--interface", "127.0.0.1", "--port", str(find_free_port()), "-m", str(example_model_path)]
    with subprocess.Popen([sys.executable, "-m", "rasa", *command], stdin=terminal_fd, stdout=terminal_fd) as shell:
        os.close(terminal_fd)
        (watchdog := threading.Timer(300, shell.kill)).start()

        def read_until(expected):
            output = b""
            while expected not in output:
                output += os.read(controller_fd, 4096)

        try:
            read_until(b"Your input")
            os.write(controller_fd, b"refill my ator vastatin at Millbrook\r")
            read_until(b"refill of atorvastatin")
            read_until(b"Your input")
            os.write(controller_fd, b"/stop\r")
            assert shell.wait(60) == 0
        finally:
            watchdog.cancel()
            shell.kill()
            os.close(controller_fd)
