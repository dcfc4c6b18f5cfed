import pickle

import numpy as np

from livegist.streams.diarization.clustering import MAX_SPEAKERS
from livegist.streams.diarization.tracker import SpeakerTracker
from livegist.streams.diarization.voiceprint import CEPSTRUM_SIZE, Voiceprint


def add_speech(tracker, speakers, seed=0):
    """Add a segment for each of `speakers`, whose embedding lies along that axis."""
    rng = np.random.default_rng(seed)
    segments = []
    for speaker in speakers:
        embedding = rng.normal(scale=0.02, size=256).astype(np.float32)
        embedding[speaker] += 1
        cepstra = rng.normal(size=(150, CEPSTRUM_SIZE)).astype(np.float32)
        segments.append((Voiceprint.from_features(1.5, embedding, cepstra), False))
    tracker.add_segments(segments)
    return {
        int(voiceprint.embedding.argmax()): speaker_id
        for speaker_id, voiceprint in tracker.voiceprints.items()
    }


def test_speaker_keeps_their_id_after_a_long_silence():
    tracker = SpeakerTracker(None)
    before = add_speech(tracker, [0, 1, 2] * 4)
    add_speech(tracker, [1] * 500, seed=1)
    assert add_speech(tracker, [2, 0, 3, 3], seed=2) == before | {3: 3}


def test_state_size_is_bounded():
    tracker = SpeakerTracker(None)
    add_speech(tracker, [0, 1, 2] * 40)
    initial_size = len(pickle.dumps(tracker))
    add_speech(tracker, [0, 1, 2] * 400, seed=1)
    assert len(pickle.dumps(tracker)) < 1.02 * initial_size


def test_speaker_count_is_capped():
    tracker = SpeakerTracker(None)
    add_speech(tracker, np.repeat(range(60), 4))
    assert set(tracker.voiceprints) == set(range(MAX_SPEAKERS))
