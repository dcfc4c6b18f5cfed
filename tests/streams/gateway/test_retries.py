"""A write that is stored although it fails, as when Kafka's acknowledgement is lost."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

import pytest

from livegist.processors.events import End, Word, Words, encode
from livegist.processors.settings import Settings
from livegist.streams.audio.settings import AudioSettings
from livegist.streams.gateway.errors import UnavailableError
from livegist.streams.gateway.runners.interface import Runner
from livegist.streams.gateway.sessions.posts import PostSubmitter, split_records
from livegist.streams.gateway.settings import ServeSettings
from livegist.streams.gateway.storage.database import Database
from livegist.streams.gateway.storage.meetings import read_meeting_page
from livegist.streams.kafka.settings import KafkaSettings
from livegist.web.protocols.posted_words import parse_words
from livegist.web.services import start_services

TEXT = encode({"speaker": "Ann", "text": "Yes."})
POST_TEXT = (TEXT, [("m", partial(parse_words, TEXT))])
POST_END = (b"end", split_records([End(meeting="m")]))
WORDS = Words(meeting="m", speaker="Ann", words=(Word("hello", 0, 1),))
POST_MEETING = (b"meeting", split_records([WORDS, End(meeting="m")]))


async def count_stored_words(directory, requests, failing_indexes):
    """Return each meeting's word count after `requests`."""
    async with AsyncExitStack() as stack:
        settings = (ServeSettings(data_dir=str(directory)), Settings(), AudioSettings())
        services = await start_services(stack, *settings, KafkaSettings())
        runner, submitter = services[Runner], services[PostSubmitter]
        submit = runner.submit

        async def submit_then_fail(records):
            await submit(records)
            raise UnavailableError("no acknowledgement")

        for index, request in enumerate(requests):
            if index in failing_indexes:
                runner.submit = submit_then_fail
                with pytest.raises(UnavailableError):
                    await submitter.submit_parts(*request)
                runner.submit = submit
            else:
                await submitter.submit_parts(*request)
        listings, _ = await services[Database].read(read_meeting_page, 10, 0)
    return {listing.meeting: listing.words for listing in listings}


@pytest.mark.parametrize(
    ("requests", "failing_indexes", "expected"),
    [
        ([POST_TEXT] * 4 + [POST_END], {1, 2}, {"m": 2}),
        ([POST_TEXT] * 3 + [POST_END], {0}, {"m": 2}),
        ([POST_MEETING] * 2, {0}, {"m": 1}),
        ([POST_MEETING] * 3, {1}, {"m": 1, "m~run2": 1}),
    ],
    ids=["untimed", "repeated after success", "ended", "new run"],
)
def test_retry_is_stored_once(tmp_path, requests, failing_indexes, expected):
    assert asyncio.run(count_stored_words(tmp_path, requests, failing_indexes)) == expected
