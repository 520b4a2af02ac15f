import asyncio
import time

from rasa.core.channels import UserMessage

from reheard_rasa import turn
from reheard_rasa.messages import get_last_prompt


def test_stale_lock_ticket_does_not_block_turn(pharmacy_bot, monkeypatch):
    # The stale ticket and the turn's own ticket both expire between two polls.
    monkeypatch.setattr(turn, "LOCK_LIFETIME", 0.2)
    monkeypatch.setattr(turn, "LOCK_POLL_INTERVAL_S", 0.5)
    pharmacy_bot.agent.lock_store.issue_ticket("orphan", 0.2)
    message = UserMessage("hello", sender_id="orphan")
    asyncio.run(asyncio.wait_for(turn.take_turn(pharmacy_bot.agent, message), 30))
    assert "refill line" in message.output_channel.messages[0]["text"]


def test_concurrent_turns_are_processed_in_order(pharmacy_bot):
    texts = ["I need a refill", "metformin", "at Millbrook"]

    async def send_concurrently():
        async def delay_turn(parse):
            await asyncio.sleep(0.05)

        messages = [UserMessage(text, sender_id="concurrent") for text in texts]
        await asyncio.gather(*(turn.take_turn(pharmacy_bot.agent, message, delay_turn) for message in messages))
        return messages[-1].output_channel.messages

    assert asyncio.run(send_concurrently())[0]["text"].startswith(
        "That's a refill of metformin, to pick up at Millbrook"
    )


def test_expired_session_gives_no_dialogue_context(pharmacy_bot, monkeypatch):
    pharmacy_bot.take_turn("I need a refill", "expired", {"asr": {}})
    processor, message = pharmacy_bot.agent.processor, UserMessage("hello", sender_id="expired")
    assert get_last_prompt(asyncio.run(turn._start_session(processor, message)))
    tomorrow = time.time() + 24 * 3600
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert get_last_prompt(asyncio.run(turn._start_session(processor, message))) is None
