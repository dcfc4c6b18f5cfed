import json
import os
import shutil
import socket
from itertools import pairwise

import numpy as np
import pytest
from huggingface_hub import snapshot_download
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from livegist.processors.errors import LivegistError
from livegist.streams.audio.recognizers import load_recognizer
from livegist.streams.audio.samples import SAMPLE_RATE
from livegist.streams.audio.whisper.alignment import build_words
from livegist.streams.audio.whisper.model import resolve_whisper_model
from livegist.streams.audio.whisper.recognizer import truncate_loop
from tests.support.audio import (
    compute_word_error_rate,
    join_words,
    load_excerpt,
    transcribe_words,
    write_audio,
)
from tests.support.command import run_expecting_error, run_livegist
from tests.support.signals import generate_music, generate_noise, generate_silence, generate_tones


def test_stereo_call_has_a_speaker_per_channel_and_accurate_times(shared, whisper):
    path = shared / "audio/calls/0002f70f7386445b.flac"
    progress = []
    words = transcribe_words(path, whisper, on_progress=lambda *counts: progress.append(counts))
    assert "debit card" in join_words(words, "Speaker 2")
    assert "help you today" in join_words(words, "Speaker 1")
    turns, names = load_excerpt(path)[1], {"Speaker 1": "agent", "Speaker 2": "caller"}
    for name, word in words:
        speaker_turns = [turn for turn in turns if turn.speaker == names[name]]
        assert any(
            turn.start - 0.3 < word.start <= word.end < turn.end + 0.3 for turn in speaker_turns
        )
        assert word.prosody
    assert [word.start for _, word in words] == sorted(word.start for _, word in words)
    assert progress == sorted(progress)
    assert progress[-1][0] == progress[-1][1] == pytest.approx(51, abs=1)


def test_report_is_independent_of_blas_thread_count(tmp_path, example):
    path = write_audio(tmp_path / "a.wav", example[0][: 28 * SAMPLE_RATE])
    command = ("summarize", path, "--asr", "whisper", "--model", "tiny", "--format", "json")
    first, second = (
        run_livegist(*command, env=os.environ | {"OPENBLAS_NUM_THREADS": n}) for n in "12"
    )
    assert first.stdout == second.stdout


def test_very_quiet_recording_is_recognized(tmp_path, sentence, whisper):
    words = transcribe_words(write_audio(tmp_path / "a.flac", sentence[0] * 0.003, "flac"), whisper)
    assert compute_word_error_rate([sentence[1]], [join_words(words)]) < 0.15


def test_time_range_keeps_absolute_timestamps(tmp_path, sentence, next_sentence, whisper):
    path = write_audio(
        tmp_path / "a.wav",
        np.concatenate(
            [next_sentence, generate_silence(3), sentence[0], generate_silence(2), next_sentence]
        ),
    )
    words = transcribe_words(path, whisper, start=6, stop=15)
    assert compute_word_error_rate([sentence[1]], [join_words(words)]) < 0.15
    assert words[0][1].start == pytest.approx(len(next_sentence) / SAMPLE_RATE + 3.5, abs=0.2)


@pytest.mark.parametrize(
    "generate_signal", [generate_silence, generate_noise, generate_tones, generate_music]
)
def test_non_speech_gives_no_words_without_vad(whisper, generate_signal):
    assert load_recognizer(whisper).recognize(generate_signal(12)) == []


def test_long_noise_does_not_repeat_the_verbatim_prompt(whisper):
    assert load_recognizer(whisper).recognize(generate_noise(25)) == []


def test_hold_music_adds_no_words(tmp_path, sentence, whisper):
    call = np.concatenate([sentence[0], generate_music(40), sentence[0]])
    words = transcribe_words(write_audio(tmp_path / "a.wav", call, "pcm_mulaw", 8_000), whisper)
    assert compute_word_error_rate([f"{sentence[1]} {sentence[1]}"], [join_words(words)]) < 0.2
    assert not [word for _, word in words if 6 < word.end < 45.5]


def test_recording_without_speech_fails_with_one_line(tmp_path):
    path = write_audio(
        tmp_path / "hold.wav",
        np.concatenate([generate_tones(6), generate_music(10), generate_noise(4)]),
    )
    assert "no speech" in run_expecting_error(
        "summarize", path, "--asr", "whisper", "--model", "tiny"
    )


def test_decoder_loop_is_truncated_but_spoken_repetition_is_not():
    assert truncate_loop([7, 8, *[1, 2, 3, 4, 5] * 12], reached_limit=False) == [
        7,
        8,
        1,
        2,
        3,
        4,
        5,
    ]
    assert truncate_loop([7, *[1, 2] * 9, 1], reached_limit=True) == [7, 1, 2]
    zeros = [7, *[1, 2] * 9, 8, 9]
    assert truncate_loop(zeros, reached_limit=False) == zeros


def test_punctuation_is_attached_and_adjacent_silence_is_trimmed():
    tokens = [(' "', 0, 0), ("Follow", 0, 1.2), ("-up", 1.2, 1.4), ('."', 1.4, 2), (" -", 2, 2)]
    alignment = [dict(zip(("word", "start", "end"), token, strict=True)) for token in tokens]
    (word,) = build_words(alignment, np.arange(100) // 10 >= 4, uses_spaces=True)
    assert (word.word, word.start, word.end) == ('"Follow-up."', 0.8, 1.4)


@given(
    st.lists(st.tuples(st.text(" a.-(", max_size=3), st.integers(0, 30))), st.binary(max_size=99)
)
def test_any_alignment_keeps_all_letters_in_order(tokens, activity):
    edges = np.cumsum([0, *(frame_count for _, frame_count in tokens)]) * 0.02
    alignment = [
        {"word": word, "start": start, "end": end}
        for (word, _), start, end in zip(tokens, edges, edges[1:], strict=False)
    ]
    words = build_words(alignment, np.frombuffer(activity, np.uint8) > 99, uses_spaces=True)
    assert sum(word.word.count("a") for word in words) == sum(word.count("a") for word, _ in tokens)
    assert all(first.end <= second.start for first, second in pairwise(words))


def test_checkpoint_directory_is_converted_once(tmp_path, monkeypatch, sentence, whisper):
    monkeypatch.setenv("LIVEGIST_CACHE", str(tmp_path))
    directory = snapshot_download("openai/whisper-tiny", allow_patterns=["*.json", "*.safetensors"])
    converted = resolve_whisper_model(directory)
    modified_time = (converted / "model.bin").stat().st_mtime_ns
    words = load_recognizer(replace(whisper, model=directory)).recognize(sentence[0])
    assert compute_word_error_rate([sentence[1]], [" ".join(word.word for word in words)]) < 0.15
    assert (converted / "model.bin").stat().st_mtime_ns == modified_time
    assert resolve_whisper_model(str(converted)) == converted


def test_cache_entry_of_an_earlier_release_is_reused(tmp_path, monkeypatch):
    monkeypatch.setenv("LIVEGIST_CACHE", str(tmp_path))
    (directory := tmp_path / "models/whisper-v1-ae9903d7424466bc").mkdir(parents=True)
    assert resolve_whisper_model("tiny") == directory


def test_unreachable_hub_fails_with_one_line(tmp_path, example_clips):
    with socket.socket() as unlistened_socket:
        unlistened_socket.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{unlistened_socket.getsockname()[1]}"
        environment = {
            "HF_ENDPOINT": hub,
            "HF_HOME": str(tmp_path),
            "LIVEGIST_CACHE": str(tmp_path),
        }
        path = write_audio(tmp_path / "a.wav", example_clips[0])
        line = run_expecting_error(
            "summarize", path, "--asr", "whisper", env=os.environ | environment
        )
    assert "cannot fetch the Whisper model" in line


def test_invalid_model_raises_a_specific_error(tmp_path, monkeypatch, whisper):
    tiny = resolve_whisper_model("tiny")
    monkeypatch.setenv("LIVEGIST_CACHE", str(tmp_path / "cache"))

    def assert_load_fails(directory, message):
        with pytest.raises(LivegistError, match=message):
            load_recognizer(replace(whisper, model=str(directory)))

    assert_load_fails(tmp_path / "absent", "no model directory")
    assert_load_fails(tmp_path, "not a Whisper model")
    (tmp_path / "model.safetensors").write_text("half a download")
    (tmp_path / "config.json").write_text(json.dumps({}))
    assert_load_fails(tmp_path, "not a usable Whisper checkpoint")
    (tmp_path / "model.bin").write_bytes((tiny / "model.bin").read_bytes()[:100_000])
    shutil.copy(tiny / "tokenizer.json", tmp_path)
    assert_load_fails(tmp_path, "cannot load")
