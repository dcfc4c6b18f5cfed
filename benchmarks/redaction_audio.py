"""Card masking on generated calls, voiced with Piper and transcribed with Whisper.

It needs `pip install piper-tts`. Each call is a telephone-band stereo file, with one speaker on
each channel. A card's audio counts as silenced if the masked spans cover it.
"""

import tempfile
import wave
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from scipy.signal import resample_poly

from livegist.processors.events import Words
from livegist.processors.redaction.digits import parse_lexeme
from livegist.processors.redaction.masks import is_masked, merge_masked_spans
from livegist.processors.redaction.records import redact_records
from livegist.processors.redaction.settings import DEFAULT_KINDS
from livegist.streams.audio.settings import AudioSettings
from livegist.streams.files.reader import read_records
from tests.support.spoken_cards import Call, generate_card_call

from .measurement import Measurement

type LabelledSpan = tuple[str, float, float]

VOICES = {"Agent": "ljspeech", "Caller": "john"}
SAMPLE_RATE = 8000
FIRST_SEED = 2_000_000
# The calls from 100 on were used to develop the rules.
CALL_INDICES = (0, 1, *range(100, 106))
MODEL = "base"
_PAUSE_SECONDS = 0.5


def load_voice(name: str):
    from piper import PiperVoice

    stem = f"en/en_US/{name}/medium/en_US-{name}-medium"
    paths = (hf_hub_download("rhasspy/piper-voices", stem + s) for s in (".onnx", ".onnx.json"))
    return PiperVoice.load(*paths)


def generate_call(index: int) -> Call:
    """Every third call has no cue for its card."""
    styles = ("digits", "doubles", "pairs")
    return generate_card_call(FIRST_SEED + index, has_cue=index % 3 != 2, styles=styles)


def voice_call(call: Call, voices: dict, path: Path) -> list[LabelledSpan]:
    """Write the recording, and return the times of its labelled turns."""
    blocks, spans, time = [], [], 0.0
    for speaker, text, label in call.turns:
        chunks = list(voices[speaker].synthesize(text))
        samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
        samples = resample_poly(samples, SAMPLE_RATE, chunks[0].sample_rate)
        block = np.zeros((len(samples) + round(_PAUSE_SECONDS * SAMPLE_RATE), 2))
        block[: len(samples), list(VOICES).index(speaker)] = 0.7 * samples
        if label:
            first, last = np.flatnonzero(abs(samples) > 0.05)[[0, -1]] / SAMPLE_RATE
            spans.append((label, time + first, time + last))
        blocks.append(block)
        time += len(block) / SAMPLE_RATE
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((np.concatenate(blocks) * 32767).astype("<i2").tobytes())
    return spans


def transcribe_call(path: Path) -> list:
    settings = AudioSettings(asr="whisper", model=MODEL, whisper_language="en", channels="separate")
    return list(read_records([path], "m", settings))


def score_call(records: list, spans: list[LabelledSpan]) -> Counter[str]:
    masked_records = redact_records(records, DEFAULT_KINDS)
    words = [w for record in masked_records if isinstance(record, Words) for w in record.words]
    silenced = merge_masked_spans((w.start, w.end) for w in words if is_masked(w.word))
    counts: Counter[str] = Counter()
    for label, start, end in spans:
        counts[f"{label} seconds"] += end - start
        counts[f"{label} silenced"] += sum(max(0, min(end, b) - max(start, a)) for a, b in silenced)
    for word in words:
        middle = (word.start + word.end) / 2
        label, _, _ = min(spans, key=lambda span: max(span[1] - middle, middle - span[2]))
        if is_masked(word.word):
            counts[f"{label} masked"] += 1
        elif parse_lexeme(word.word).parts or any(map(str.isdigit, word.word)):
            counts[f"{label} visible"] += 1
    return counts


def summarize_scores(scores: list[Counter[str]]) -> Iterator[Measurement]:
    totals = sum(scores, Counter())
    for label, name in (("card", "Card"), ("code", "Security code"), ("number", "Other number")):
        masked, visible = totals[f"{label} masked"], totals[f"{label} visible"]
        yield Measurement(f"{name}: masked, of {masked + visible} number words", masked, "words")
        count = sum(not counts[f"{label} visible"] for counts in scores)
        yield Measurement(f"{name}: none visible, of {len(scores)} calls", count, "calls")
        share = totals[f"{label} silenced"] / totals[f"{label} seconds"]
        yield Measurement(f"{name}: speech silenced", 100 * share, "%")


def run_benchmark(_: Path, quick: bool) -> Iterator[Measurement]:
    voices = {speaker: load_voice(name) for speaker, name in VOICES.items()}
    scores = []
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "call.wav")
        for index in CALL_INDICES[:1] if quick else CALL_INDICES:
            spans = voice_call(generate_call(index), voices, path)
            scores.append(score_call(transcribe_call(path), spans))
    yield from summarize_scores(scores)
