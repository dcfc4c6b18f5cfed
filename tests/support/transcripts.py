"""Parses a transcript, given as text or bytes, into values that are easy to assert on."""

from itertools import groupby

from livegist.streams.transcripts.reader import batch_words, read_transcript


def parse_words(source, on_notice=lambda _: None):
    """Return `(speaker, word)` pairs in the order in which the pipeline receives them."""
    words = read_transcript(source.encode() if isinstance(source, str) else source, on_notice).words
    return [(batch.speaker, word) for batch in batch_words(words, "m") for word in batch.words]


def parse_turns(source):
    return [
        (speaker, " ".join(word.word for _, word in run))
        for speaker, run in groupby(parse_words(source), lambda pair: pair[0])
    ]


def parse_start_times(source):
    """Map each word to the start time of its first occurrence."""
    return {word.word: word.start for _, word in reversed(parse_words(source))}
