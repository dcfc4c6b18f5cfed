"""Resemblyzer's speaker encoder, run by ONNX Runtime: a three-layer LSTM over mel frames.

It maps a second or two of speech to a unit embedding that is close to others of the same speaker
(Wan et al., "Generalized end-to-end loss for speaker verification", 2018).
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from .signals import SAMPLE_RATE, Floats, multiply_matrices, split_frames

ENCODER_PATH = Path(__file__).with_name("weights") / "encoder.onnx"
FRAME_RATE = 100
MEL_BAND_COUNT = 40
EMBEDDING_SIZE = 256

_TARGET_MEAN_POWER = np.float32(0.02)
_WINDOW = np.hanning(401)[:-1].astype(np.float32)


def _build_mel_filters() -> Floats:
    """Slaney's equal-area triangles: spaced linearly up to 1 kHz and logarithmically above."""
    ratio = 6.4 ** (1 / 27)
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / np.log(ratio), MEL_BAND_COUNT + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * ratio ** (mels - 15))
    frequencies = np.fft.rfftfreq(len(_WINDOW), 1 / SAMPLE_RATE)
    filters = [
        np.interp(frequencies, corners, [0, 2 / (corners[2] - corners[0]), 0])
        for corners in (edges[band : band + 3] for band in range(MEL_BAND_COUNT))
    ]
    return np.array(filters, np.float32).T


_MEL_FILTERS = _build_mel_filters()


def compute_mel_power(samples: Floats) -> Floats:
    """Return an array of frames by mel bands. The encoder was trained on power, not its log."""
    spectrum = np.fft.rfft(split_frames(samples, len(_WINDOW), SAMPLE_RATE // FRAME_RATE) * _WINDOW)
    power = (spectrum.real**2 + spectrum.imag**2).astype(np.float32, copy=False)
    return multiply_matrices(power, _MEL_FILTERS)


@cache
def _load_session() -> onnxruntime.InferenceSession:
    """Return the session that all streams share. It runs on the calling thread only."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(ENCODER_PATH, options, ["CPUExecutionProvider"])


def compute_embeddings(spectrograms: Sequence[Floats]) -> Floats:
    """Return a gain-invariant unit vector for each mel spectrogram."""
    embeddings = np.empty((len(spectrograms), EMBEDDING_SIZE), np.float32)
    for row, mels in enumerate(spectrograms):
        normalized = mels * (_TARGET_MEAN_POWER / (mels.mean() + np.float32(1e-20)))
        (embeddings[row],) = _load_session().run(None, {"mels": normalized[:, None]})
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True) + 1e-9
    return embeddings
