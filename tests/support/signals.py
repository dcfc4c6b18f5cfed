"""Synthetic non-speech signals."""

import numpy as np

from livegist.streams.audio.samples import SAMPLE_RATE


def generate_silence(seconds):
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)


def generate_noise(seconds, level=0.05):
    return (
        np.random.default_rng(1).normal(0, level, round(seconds * SAMPLE_RATE)).astype(np.float32)
    )


def generate_tones(seconds):
    """A telephone ringback tone."""
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    ring = np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 480 * time)
    return (0.2 * ring * (time % 3 < 1)).astype(np.float32)


def generate_music(seconds):
    """Hold music: a plucked melody over sustained chords."""
    rng = np.random.default_rng(2)
    time = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE

    def generate_note(semitones):
        pitch = 220 * 2 ** (semitones / 12)
        return sum(np.sin(2 * np.pi * pitch * k * time) / k**1.5 for k in range(1, 7))

    beats = []
    for beat in range(round(2 * seconds)):
        root = (0, 5, 7, 5)[beat // 4 % 4]
        chord = (
            sum(generate_note(root + step - 12) for step in (0, 4, 7))
            * np.hanning(len(time)) ** 0.2
        )
        beats.append(
            0.03 * chord + 0.15 * generate_note(rng.choice([0, 2, 4, 7, 9, 12])) / np.exp(5 * time)
        )
    return np.concatenate(beats).astype(np.float32)
