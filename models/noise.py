"""Simulates ASR output from a transcript: word errors, dropped fillers and timestamp jitter."""

import math
from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from ..processors.text.tokens import parse_token
from ..processors.text.wordlists import FILLED_PAUSES
from .corpus import AlignedWord, LabelledMeeting, get_aligned_words


class NoiseProfile(NamedTuple):
    word_error_rate: float = 0.0
    """Of these errors, 30% are deletions, 60% substitutions and 10% insertions."""
    filler_drop_rate: float = 0.0
    """The probability of deleting a filler or a truncated word."""
    jitter: bool = False
    formatted: bool = False
    estimated: bool = False


def simulate_asr(meeting: LabelledMeeting, noise: NoiseProfile, seed: int) -> list[AlignedWord]:
    random = Random(f"{meeting.id} {seed}")
    transcript = get_aligned_words(meeting, noise.formatted)
    tracks: dict[str, list[AlignedWord]] = defaultdict(list)
    for item in transcript:
        track = tracks[item.speaker]
        token = parse_token(item.word.word)
        is_filler = token.normalized in FILLED_PAUSES or token.normalized.endswith("-")
        sample = random.random() / noise.word_error_rate if noise.word_error_rate else 1.0
        if (is_filler and random.random() < noise.filler_drop_rate) or sample < 0.3:
            if token.ends_sentence and track:
                previous = parse_token(track[-1].word.word)
                track[-1] = track[-1].replace_word(word=previous.body + token.trailing)
            continue
        if sample < 1:
            random_word = parse_token(random.choice(transcript).word.word).normalized
            if sample < 0.9:
                item = item.replace_word(word=random_word + token.trailing)
            else:
                track.append(item.replace_word(word=random_word, end=item.word.start))
        track.append(item)
    for track in tracks.values():
        if noise.formatted:
            _perturb_punctuation(track, random)
        if noise.jitter:
            _jitter_timestamps(track, random)
        if noise.estimated:
            for item in track:
                item.word = replace(item.word, estimated=True)
    words = [item for track in tracks.values() for item in track if item.word.word]
    return sorted(words, key=lambda item: item.word.start)


def _perturb_punctuation(track: Sequence[AlignedWord], random: Random) -> None:
    """Drop some full stops, commas and question marks, and add a full stop to most turn ends."""
    for item, following in zip(track, [*track[1:], None], strict=False):
        token = parse_token(item.word.word)
        ends_turn = following is None or following.word.start - item.word.end > 1
        punctuation = token.trailing
        if ends_turn and not token.ends_sentence and random.random() < 0.7:
            punctuation = "."
        elif punctuation and not ends_turn and random.random() < 0.15:
            punctuation = "," if token.ends_sentence else ""
        elif token.has_question_mark and random.random() < 0.1:
            punctuation = "."
        item.word = replace(item.word, word=token.body + punctuation)


def _jitter_timestamps(track: Sequence[AlignedWord], random: Random) -> None:
    """Add Gaussian noise, shorten words that forced alignment extended, and close some gaps."""
    gap_close_rate = random.choice((0.0, 0.0, 0.5))
    starts = sorted(max(0.0, item.word.start + random.gauss(0, 0.04)) for item in track)
    for item, start, next_start in zip(track, starts, [*starts[1:], math.inf], strict=False):
        end = item.word.end + random.gauss(0, 0.04)
        gap = next_start - end
        if end - start > 0.3 and random.random() < 0.3:
            end -= (end - start - 0.2) * random.random()
        elif gap < 0.08 or (gap < 0.8 and random.random() < gap_close_rate):
            end = next_start
        item.word = replace(item.word, start=start, end=max(start, min(end, next_start)))
