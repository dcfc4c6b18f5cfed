"""Speech with reference transcripts, and recognition helpers, for tests and benchmarks."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import av
import jiwer
import numpy as np
import vosk

from livegist import examples
from livegist.processors.events import Record, Word, Words
from livegist.streams.audio.attribution import SpeakerWord, group_by_speaker
from livegist.streams.audio.decoding import decode_mono
from livegist.streams.audio.samples import SAMPLE_RATE, Samples, to_pcm16
from livegist.streams.audio.settings import AudioSettings
from livegist.streams.audio.transcription import transcribe_files

_FILLERS = {"um", "umm", "uh", "uhm", "ah", "er", "erm", "hmm", "mm", "mhm", "huh"}
_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_SPELLINGS = {"ok": "okay", "kay": "okay", "alright": "all right"} | {
    str(number): word for number, word in enumerate(_NUMBERS)
}
# LAME 4.1 buffers about 50 frames until it is flushed. At 128 kbit/s, the default for stereo, they
# overflow the 21 kB output buffer of FFmpeg's wrapper, which then reports ENOMEM.
_MP3_BIT_RATE = 96_000


@dataclass(frozen=True)
class Turn:
    speaker: str
    start: float
    end: float
    text: str


def read_mono(path: Path, **options) -> Samples:
    return np.concatenate(list(decode_mono(path, **options)))


def load_excerpt(path: Path, max_seconds: float = np.inf) -> tuple[Samples, list[Turn]]:
    """Return the mono audio and the reference of the turns that end by `max_seconds`."""
    rows = json.loads(path.with_suffix(".json").read_bytes())["segments"]
    turns = [Turn(row["speaker"], row["start"], row["end"], row["text"]) for row in rows]
    return _read_turns(path, turns, max_seconds)


def load_example_excerpt(max_seconds: float) -> tuple[Samples, list[Turn]]:
    """`load_excerpt` for the bundled example meeting."""
    turns = [
        Turn(speaker, words[0].start, words[-1].end, " ".join(word.word for word in words))
        for speaker, words in group_by_speaker(load_example_reference())
    ]
    return _read_turns(examples.RECORDING, turns, max_seconds)


def load_example_reference() -> list[SpeakerWord]:
    rows = map(json.loads, examples.WORDS.read_bytes().splitlines())
    return [(row["speaker"], Word(row["word"], row["start"], row["end"])) for row in rows]


def _read_turns(path: Path, turns: list[Turn], max_seconds: float) -> tuple[Samples, list[Turn]]:
    selected = [turn for turn in turns if turn.end <= max_seconds]
    stop = None if selected == turns else (selected[-1].end + turns[len(selected)].start) / 2
    return read_mono(path, stop=stop), selected


def write_audio(
    path: Path, samples: Samples, codec: str = "pcm_s16le", sample_rate: int = SAMPLE_RATE
) -> Path:
    """Write mono samples, or an array of channels, in the container that the suffix implies."""
    channels = np.atleast_2d(samples).astype(np.float32)
    layout = f"{len(channels)}c"
    frame = av.AudioFrame.from_ndarray(channels.T.reshape(1, -1).copy(), "flt", layout)
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=sample_rate, layout=layout)
        if codec == "libmp3lame":
            stream.cctx.bit_rate = _MP3_BIT_RATE
        container.mux(stream.encode(frame) + stream.encode(None))
    return path


def extract_words(records: Iterable[Record]) -> list[SpeakerWord]:
    batches = (record for record in records if isinstance(record, Words))
    return [(batch.speaker, word) for batch in batches for word in batch.words]


def transcribe_words(
    paths: Path | list[Path], settings: AudioSettings, **options
) -> list[SpeakerWord]:
    paths = paths if isinstance(paths, list) else [paths]
    return extract_words(transcribe_files(paths, "m", settings, **options))


def join_words(words: list[SpeakerWord], speaker: str | None = None) -> str:
    return " ".join(word.word for name, word in words if speaker in (None, name))


def join_turns(turns: list[Turn], speaker: str | None = None) -> str:
    return " ".join(turn.text for turn in turns if speaker in (None, turn.speaker))


def normalize_text(text: str) -> str:
    """Remove case, punctuation, noise tags and fillers, on which references are inconsistent."""
    words = re.findall(r"[a-z0-9]+(?:'[a-z]+)?", re.sub(r"\[.*?]|<.*?>", " ", text.lower()))
    return " ".join(_SPELLINGS.get(word, word) for word in words if word not in _FILLERS)


def compute_word_error_rate(references: list[str], hypotheses: list[str]) -> float:
    return jiwer.wer(list(map(normalize_text, references)), list(map(normalize_text, hypotheses)))


def split_by_speaker(samples: Samples, turns: list[Turn]) -> Samples:
    """Split a mix at its turn boundaries into a track per speaker, in order of first turn."""
    speakers = list(dict.fromkeys(turn.speaker for turn in turns))
    tracks = np.zeros((len(speakers), len(samples)), np.float32)
    edges = [round((left.end + right.start) / 2 * SAMPLE_RATE) for left, right in pairwise(turns)]
    for turn, start, end in zip(turns, [0, *edges], [*edges, len(samples)], strict=True):
        tracks[speakers.index(turn.speaker), start:end] = samples[start:end]
    return tracks


def simulate_room(sources: Samples, crosstalk_db: float = -18, noise_db: float = -35) -> Samples:
    """Return each speaker's microphone signal. The levels are relative to loud speech.

    Each source reaches the other microphones 4 ms later, half of it as 0.3 s of reverberation,
    and each microphone has independent pink noise.
    """
    rng = np.random.default_rng(0)
    length, response_size, mix = sources.shape[1], round(0.3 * SAMPLE_RATE), sources.sum(axis=0)
    size = 2 ** int(np.ceil(np.log2(length + response_size)))
    speech_level = np.percentile(np.abs(mix), 90)
    tracks = sources.copy()
    for track, source in zip(tracks, sources, strict=True):
        decay = 10 ** (-3 * np.arange(response_size) / response_size)
        response = rng.normal(size=response_size) * decay
        response[:64], response[64] = 0, np.linalg.norm(response)
        response *= 10 ** (crosstalk_db / 20) / np.linalg.norm(response)
        spectrum = np.fft.rfft(mix - source, size) * np.fft.rfft(response, size)
        track += np.fft.irfft(spectrum)[:length]
        white = np.fft.rfft(rng.normal(size=size))
        noise = np.fft.irfft(white / np.sqrt(np.arange(len(white)) + size / 300))[:length]
        track += noise * speech_level * 10 ** (noise_db / 20) / noise.std()
    return tracks


def run_vosk_baseline(model: vosk.Model, samples: Samples) -> list[Word]:
    """Recognise as vosk-server does, with the 0.2 s frames of its example client."""
    recognizer = vosk.KaldiRecognizer(model, SAMPLE_RATE)
    recognizer.SetWords(True)
    pcm, frame_bytes, results = to_pcm16(samples), 2 * SAMPLE_RATE // 5, []
    for index in range(0, len(pcm), frame_bytes):
        is_final = recognizer.AcceptWaveform(pcm[index : index + frame_bytes])
        results.append(recognizer.Result() if is_final else recognizer.PartialResult())
    results.append(recognizer.FinalResult())
    words = [word for result in results for word in json.loads(result).get("result", ())]
    return [Word(word["word"], word["start"], word["end"]) for word in words]
