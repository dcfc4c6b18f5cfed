"""The internal audio format: float32 samples from -1 to 1, at 16 kHz, in 32 ms frames."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

SAMPLE_RATE = 16_000
FRAME_SIZE = 512
SILENCE_DB = -120.0

type Samples = NDArray[np.float32]
type Decibels = NDArray[np.float32]
type Mask = NDArray[np.bool_]

_VOICE_BAND_HZ = (180, 3800)
_TARGET_PEAK = 0.2
_MAX_GAIN = 1000.0


def count_frames(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE / FRAME_SIZE)


def compute_levels(samples: Samples, frame_size: int = FRAME_SIZE) -> Decibels:
    """Return the voice-band power of each complete frame along the last axis.

    The band excludes hum, hiss and DC offset, which would mask quiet speech.
    """
    count = samples.shape[-1] // frame_size
    frames = samples[..., : count * frame_size].reshape(*samples.shape[:-1], count, frame_size)
    spectrum = np.fft.rfft(frames * np.hanning(frame_size).astype(np.float32))
    low, high = (round(hertz * frame_size / SAMPLE_RATE) for hertz in _VOICE_BAND_HZ)
    power = np.square(np.abs(spectrum[..., low:high])).sum(axis=-1) * (16 / 3 / frame_size**2)
    return np.asarray(10 * np.log10(power + 10 ** (SILENCE_DB / 10)), np.float32)


def compute_gain(peak: ArrayLike) -> Samples:
    """Return the gain, at least 1, that raises `peak` to the level of the models' training data."""
    min_peak = _TARGET_PEAK / _MAX_GAIN
    return np.asarray(_TARGET_PEAK / np.clip(peak, min_peak, _TARGET_PEAK), np.float32)


def normalize_gain(samples: Samples) -> Samples:
    return samples * compute_gain(np.abs(samples).max(initial=0))


def to_pcm16(samples: Samples) -> bytes:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype("<i2").tobytes()
