"""Pitch and energy contours at 50 frames per second.

Pitch is the first strong peak of the normalised autocorrelation (Boersma, 1993). The lowest
harmonics suffice, so the audio is first decimated to 4 kHz, which quarters the cost.
"""

import numpy as np

from .signals import SAMPLE_RATE, Floats, split_frames

FRAME_RATE = 50
MIN_PITCH_HZ, MAX_PITCH_HZ = 65, 450
MIN_PERIODICITY = 0.6
OCTAVE_COST = 0.06

_DECIMATION = 4
_DECIMATED_RATE = SAMPLE_RATE // _DECIMATION
_WINDOW = np.hanning(184).astype(np.float32)
_LOW_PASS = (np.sinc(np.arange(-16, 17) / 7) * np.hamming(33) / 7).astype(np.float32)
_LAGS = np.arange(_DECIMATED_RATE // MAX_PITCH_HZ, _DECIMATED_RATE // MIN_PITCH_HZ + 2)


def _compute_autocorrelation(frames: Floats) -> Floats:
    spectrum = np.fft.rfft(frames, 256)
    products = np.fft.irfft(spectrum.real**2 + spectrum.imag**2)
    return (products[:, _LAGS] / (products[:, :1] + 1e-20)).astype(np.float32)


_WINDOW_CORRELATION = _compute_autocorrelation(_WINDOW[None])


def compute_energy(samples: Floats) -> Floats:
    """Return each frame's energy in dBFS."""
    frames = split_frames(samples, 2 * SAMPLE_RATE // FRAME_RATE, SAMPLE_RATE // FRAME_RATE)
    decibels: Floats = 10 * np.log10(
        np.einsum("ij,ij->i", frames, frames) / frames.shape[1] + 1e-12
    )
    return decibels


def estimate_pitch(samples: Floats) -> Floats:
    """Return each frame's pitch in semitones above 1 Hz, or NaN if it is unvoiced."""
    filtered = np.convolve(np.pad(samples, (16, 16 + _DECIMATION)), _LOW_PASS, "valid")
    decimated = filtered[::_DECIMATION][: len(samples) // _DECIMATION]
    frames = split_frames(decimated, len(_WINDOW), _DECIMATED_RATE // FRAME_RATE)
    correlation = (
        _compute_autocorrelation((frames - frames.mean(axis=1, keepdims=True)) * _WINDOW)
        / _WINDOW_CORRELATION
    )

    # Parabolic interpolation around each peak gives a fractional lag.
    left, center, right = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    is_peak = (center > left) & (center >= right)
    curvature = np.maximum(4 * center - 2 * (left + right), 1e-9)
    shift = np.where(is_peak, (right - left) / curvature, 0)
    height = np.where(is_peak, center + (right - left) * shift / 4, 0)
    octaves = np.log2(_DECIMATED_RATE / (_LAGS[1:-1] + shift))
    best = np.arange(len(frames)), (np.minimum(height, 1) + OCTAVE_COST * octaves).argmax(axis=1)
    pitch = np.where(height[best] >= MIN_PERIODICITY, 12 * octaves[best], np.nan)

    # Pitch is continuous, so a frame that differs from both neighbours is an estimation error.
    is_continuous = np.abs(np.diff(pitch, prepend=np.nan, append=np.nan)) < 2.5
    return np.asarray(np.where(is_continuous[:-1] | is_continuous[1:], pitch, np.nan), np.float32)
