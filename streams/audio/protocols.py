"""The interface that both recognisers implement."""

from typing import Protocol

from ...processors.events import Word
from .samples import Samples

MAX_CLIP_SECONDS = 30


class StreamingDecoder(Protocol):
    """Decodes the consecutive speech segments of one live stream."""

    @property
    def interim(self) -> str:
        """The current hypothesis for the words not yet returned."""

    def decode(self, samples: Samples, is_final: bool) -> list[Word]:
        """Return the newly final words, timed from the segment's start. `is_final` ends it."""


class Recognizer(Protocol):
    """A loaded model. It is thread-safe."""

    def recognize(self, samples: Samples, reference: Samples | None = None) -> list[Word]:
        """Return the words of a clip of at most `MAX_CLIP_SECONDS`, whatever the earlier calls.

        `reference` is another clip of the recording. Its language applies if this one's is unclear.
        """

    def create_decoder(self) -> StreamingDecoder: ...
