"""Request payloads for server tests: words as JSON, and audio as PCM."""

import json
from functools import cache

import numpy as np

from livegist import examples
from livegist.streams.audio.decoding import decode_mono
from livegist.streams.audio.samples import to_pcm16

SPEECH_SECONDS = 4.5


@cache
def load_example_words():
    return [json.loads(line) for line in examples.WORDS.read_text().splitlines()]


def build_word_batch(text, start=0.0, speaker="Ann"):
    words = [
        {"word": word, "start": round(start + 0.3 * n, 2), "end": round(start + 0.3 * n + 0.3, 2)}
        for n, word in enumerate(text.split())
    ]
    return {"speaker": speaker, "words": words}


def read_pcm(path, rate=16000, start=0.0, stop=None):
    blocks = decode_mono(path, sample_rate=rate, start=start, stop=stop)
    return to_pcm16(np.concatenate(list(blocks)))


@cache
def read_example_speech(rate):
    """Return the PCM of "Can you hear me all right? Yeah, loud and clear"."""
    return read_pcm(examples.RECORDING, rate, start=4.7, stop=4.7 + SPEECH_SECONDS)


def split_frames(pcm, frame_bytes):
    return [pcm[offset : offset + frame_bytes] for offset in range(0, len(pcm), frame_bytes)]
