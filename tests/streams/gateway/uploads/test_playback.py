"""Every kept recording plays in a browser."""

import base64

import pytest

from livegist.streams.gateway.storage.recordings import guess_media_type
from livegist.streams.gateway.uploads.playback import ensure_playable
from tests.support.browser import launch_chromium
from tests.support.uploads import write_tone

GET_DURATION = """url => new Promise(resolve => {
  const audio = new Audio(url);
  audio.oncanplaythrough = () => resolve(audio.duration);
  audio.onerror = () => resolve(null);
})"""


@pytest.fixture(scope="module")
def page():
    with launch_chromium() as browser:
        yield browser.new_page()


@pytest.mark.parametrize(
    ("file_name", "container_format", "codec", "is_converted"),
    [
        ("a.wma", "asf", "wmav2", True),
        ("a.wav", "wav", "adpcm_ms", True),
        ("a.wav", "wav", "adpcm_ima_wav", True),
        ("a.aiff", "aiff", "pcm_s16be", True),
        ("a.m4a", "mp4", "alac", True),
        ("no-suffix", "wav", "pcm_s16le", True),
        ("a.wav", "wav", "pcm_mulaw", False),
        ("a.mp3", "mp3", "libmp3lame", False),
        ("a.m4a", "mp4", "aac", False),
        ("a.webm", "webm", "libopus", False),
    ],
)
def test_recording_plays(page, tmp_path, file_name, container_format, codec, is_converted):
    source = write_tone(tmp_path / file_name, container_format, codec)
    path = ensure_playable(source)
    assert (path != source) == is_converted
    url = f"data:{guess_media_type(path)};base64,{base64.b64encode(path.read_bytes()).decode()}"
    assert page.evaluate(GET_DURATION, url) == pytest.approx(2, abs=0.15)
