# /// script
# requires-python = ">=3.14,<3.15"
# dependencies = ["av", "huggingface-hub", "numpy", "piper-tts[alignment]>=1.8"]
# ///
"""Synthesises meeting.txt with Piper into meeting.jsonl and meeting.ogg.

Word times come from Piper's phoneme durations, so they match the recording.
"""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

import av
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from piper import AudioChunk, PiperVoice, SynthesisConfig

EXAMPLES_DIRECTORY = Path(__file__).resolve().parents[1]
VOICES = {
    "Maya": ("en/en_US/ljspeech/medium/en_US-ljspeech-medium", 1.0),
    "Tom": ("en/en_US/john/medium/en_US-john-medium", 1.0),
    "Ruth": ("en/en_GB/cori/high/en_GB-cori-high", 1.05),
}
SAMPLE_RATE = 22050
RECORDED_SECONDS = 279
BIT_RATE = 16000
NON_SPEECH_PHONEMES = set(" ,.?!^$")


@dataclass
class Phrase:
    """One synthesised sentence. The times in `words` are relative to `start`."""

    speaker: str
    samples: NDArray[np.float32]
    words: list[tuple[str, float, float]]
    start: float = 0.0

    @property
    def end(self) -> float:
        return self.start + self.words[-1][2]


def load_voice(name: str) -> PiperVoice:
    model, config = (
        hf_hub_download("rhasspy/piper-voices", name + suffix) for suffix in (".onnx", ".onnx.json")
    )
    return PiperVoice.load(model, config, include_alignments=True)


def align_words(voice: PiperVoice, text: str, chunk: AudioChunk) -> list[tuple[str, float, float]]:
    """eSpeak merges short words, so each word's phonemes are aligned with the phrase's."""
    words = re.findall(r"[a-z][a-z'-]*", text.lower())
    expected = [(p, i) for i, word in enumerate(words) for p in voice.phonemize(word)[0] + [" "]]
    actual = chunk.phoneme_alignments
    boundaries = np.cumsum([0] + [phoneme.num_samples for phoneme in actual]) / SAMPLE_RATE
    matcher = SequenceMatcher(None, [p for p, _ in expected], [p.phoneme for p in actual], False)
    word_phonemes: list[list[int]] = [[] for _ in words]
    for opcode, a, a_end, b, b_end in matcher.get_opcodes():
        if opcode in ("equal", "replace"):
            word_indices = [i for p, i in expected[a:a_end] if p != " "]
            indices = [j for j in range(b, b_end) if actual[j].phoneme not in NON_SPEECH_PHONEMES]
            for k, phoneme_index in enumerate(indices if word_indices else []):
                word_phonemes[word_indices[k * len(word_indices) // len(indices)]].append(
                    phoneme_index
                )
    starts = [boundaries[indices[0]] for indices in word_phonemes]
    ends = [boundaries[indices[-1] + 1] for indices in word_phonemes]
    # In continuous speech a recogniser ends each word where the next begins.
    for i, next_start in enumerate(starts[1:]):
        if next_start - ends[i] < 0.12:
            ends[i] = next_start
    return list(zip(words, starts, ends, strict=True))


def synthesize_phrase(voice: PiperVoice, speaker: str, text: str) -> Phrase:
    config = SynthesisConfig(length_scale=VOICES[speaker][1], volume=0.6)
    (chunk,) = voice.synthesize(text, config, include_alignments=True)
    words = align_words(voice, text, chunk)
    offset = max(0.0, words[0][1] - 0.05)
    words = [(word, start - offset, end - offset) for word, start, end in words]
    return Phrase(speaker, chunk.audio_float_array[int(offset * SAMPLE_RATE) :], words)


def synthesize_script(script: str) -> Iterator[Phrase]:
    voices = {speaker: load_voice(name) for speaker, (name, _) in VOICES.items()}
    rng = random.Random(0)
    clock = 0.0
    turn: list[Phrase] = []
    for line in script.splitlines():
        if not line:
            clock += 2.0
        if not line or line.startswith("#"):
            continue
        speaker, text = line.lstrip("+~").split(": ", 1)
        parts = re.split(r"(?<=[.?!]) ", text)
        phrases = [
            synthesize_phrase(voices[speaker], speaker, part.replace("...", ",")) for part in parts
        ]
        if line.startswith("~"):
            start = turn[(len(turn) - 1) // 2].end - 0.2 if turn[1:] else turn[0].end - 1
        else:
            start = clock + (-0.5 if line.startswith("+") else rng.uniform(0.4, 1.4))
            turn = phrases
        for phrase in phrases:
            phrase.start = start
            start = phrase.end + rng.uniform(0.35, 0.95)
            clock = max(clock, phrase.end)
            yield phrase


def write_words(phrases: list[Phrase], path: Path) -> None:
    words = sorted(
        (round(phrase.start + start, 2), round(phrase.start + end, 2), phrase.speaker, word)
        for phrase in phrases
        for word, start, end in phrase.words
    )
    with path.open("w") as file:
        for start, end, speaker, word in words:
            fields = {"speaker": speaker, "word": word, "start": start, "end": end}
            print(json.dumps(fields), file=file)


def write_recording(phrases: list[Phrase], path: Path) -> None:
    mix = np.zeros(int((max(phrase.end for phrase in phrases) + 1) * SAMPLE_RATE), np.float32)
    for phrase in phrases:
        region = mix[int(phrase.start * SAMPLE_RATE) :][: len(phrase.samples)]
        region += phrase.samples[: len(region)]
    frame = av.AudioFrame.from_ndarray(mix.clip(-1, 1)[None], format="flt", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    with av.open(path, "w") as container:
        stream = container.add_stream("libopus", rate=16000, layout="mono", bit_rate=BIT_RATE)
        container.mux(stream.encode(frame) + stream.encode(None))


def main() -> None:
    onnxruntime.set_seed(0)
    phrases = list(synthesize_script((EXAMPLES_DIRECTORY / "meeting.txt").read_text()))
    write_words(phrases, EXAMPLES_DIRECTORY / "meeting.jsonl")
    recorded = [phrase for phrase in phrases if phrase.start < RECORDED_SECONDS]
    write_recording(recorded, EXAMPLES_DIRECTORY / "meeting.ogg")


if __name__ == "__main__":
    main()
