import hashlib

import pytest

from livegist.streams.diarization import convert_weights
from livegist.streams.diarization.encoder import ENCODER_PATH


def test_bundled_encoder_equals_the_one_that_earlier_releases_converted():
    digest = hashlib.sha256(ENCODER_PATH.read_bytes()).hexdigest()
    assert digest == "bb3b09e179a5abf75f36105a98ca6eaa8fa9b674e56b681305701dfb253e88e5"


def test_conversion_rejects_a_wheel_with_another_checksum(tmp_path):
    (path := tmp_path / "Resemblyzer-0.1.4-py3-none-any.whl").write_bytes(b"PK")
    with pytest.raises(SystemExit, match="SHA-256"):
        convert_weights.main(str(path))
