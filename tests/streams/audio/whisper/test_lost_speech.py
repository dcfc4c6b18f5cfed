"""Speech that Whisper skips: the opening of a clip, and a quiet speaker beside a loud one."""

import numpy as np
import pytest

from livegist.streams.audio.decoding import AudioFile
from livegist.streams.audio.samples import SAMPLE_RATE
from livegist.streams.audio.whisper.opening import find_skipped_opening
from tests.support.audio import join_words, read_mono, transcribe_words, write_audio


@pytest.mark.parametrize(
    ("unprompted", "prompted", "expected"),
    [
        (" Who is there? It's me, Ann.", " Um, it's, uh, me, Ann.", " Who is there?"),
        (" It's me, Ann.", " Um, it's me, Ann.", ""),
        (" So it's me, Ann.", " It's me, Ann.", ""),
        (" We go on. We go on.", " We go on. We go on.", ""),
        (" Something else entirely.", " It's me, Ann.", ""),
        ("", "", ""),
    ],
)
def test_skipped_opening_is_the_text_before_the_common_words(unprompted, prompted, expected):
    assert find_skipped_opening(unprompted, prompted) == expected


def test_question_at_the_first_sample_is_kept(tmp_path, shared, whisper):
    samples = read_mono(shared / "audio/interviews/CAR0001.mp3", stop=33)
    words = transcribe_words(write_audio(tmp_path / "a.wav", samples), whisper)
    assert "brought you in today" in join_words(words[:5])
    assert words[4][1].end < 1.2 < words[5][1].start


def test_speaker_who_is_28_decibels_quieter_is_transcribed(tmp_path, shared, whisper):
    call = AudioFile(shared / "audio/calls/0002f70f7386445b.flac")
    agent, caller = np.hstack(list(call.read_blocks(SAMPLE_RATE, start=22)))
    words = transcribe_words(write_audio(tmp_path / "a.wav", agent + 0.04 * caller), whisper)
    assert join_words(words).lower().count("debit") == 2
