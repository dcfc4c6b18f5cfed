"""Silences the spans of audio in which masked words were spoken."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from ...processors.redaction.masks import TimeSpan
from .samples import Samples


def silence_blocks(
    blocks: Iterable[Samples], spans: Sequence[TimeSpan], sample_rate: int, offset: int = 0
) -> Iterator[Samples]:
    """Zero `spans`, from `merge_masked_spans`, in `blocks`, which start at the sample `offset`."""
    ends = [round(end * sample_rate) for _, end in spans]
    for block in blocks:
        size = block.shape[-1]
        for index in range(bisect_right(ends, offset), len(spans)):
            if (start := round(spans[index][0] * sample_rate)) >= offset + size:
                break
            block[..., max(0, start - offset) : ends[index] - offset] = 0
        offset += size
        yield block
