"""What a client is told about a failure."""

import pytest
from kafka.errors import NodeNotReadyError

from livegist.processors.errors import LivegistError
from livegist.streams.gateway.errors import get_public_message
from livegist.streams.kafka.client.connection import translate_errors
from livegist.streams.kafka.settings import KafkaSettings


def test_library_text_goes_to_the_log_and_not_to_the_client(caplog):
    with pytest.raises(LivegistError) as raised, translate_errors(KafkaSettings(broker="b:1")):
        raise NodeNotReadyError(1)
    assert get_public_message(raised.value, "Kafka failed") == "Kafka failed; see the server log"
    assert "NodeNotReadyError" in caplog.text


def test_own_message_is_returned_unchanged():
    assert get_public_message(LivegistError("no worker"), "Kafka failed") == "no worker"
