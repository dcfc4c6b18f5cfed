"""Locates, downloads and loads Vosk models."""

import hashlib
import re
import tempfile
import time
import zipfile
import zlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import vosk

from ....processors.errors import LivegistError
from ...callbacks import ProgressCallback
from ...model_cache import get_cached_directory

DEFAULT_MODEL = "vosk-model-small-en-us-0.15"
MODELS_URL = "https://alphacephei.com/vosk/models"
# Size and SHA-256 by model name. Other archives are verified only by TLS and their CRCs.
PINNED_ARCHIVES = {
    DEFAULT_MODEL: (41_205_931, "30f26242c4eb449f948e42cb302dd7a686cb29a3423a8367f99ff41780942498")
}
MAX_MODEL_BYTES = 16 * 2**30
TIMEOUT_SECONDS = 5.0
MIN_BYTES_PER_SECOND = 5_000

_LOW_LATENCY_OPTIONS = "--determinize-max-delay=20\n--determinize-min-chunk-size=8"


def resolve_vosk_model(model: str | None, on_progress: ProgressCallback | None = None) -> Path:
    """Return the directory for `model`: a path, or a name that is downloaded into the cache."""
    name = model or DEFAULT_MODEL
    directory = Path(name).expanduser()
    if directory.is_dir():
        return directory
    if not re.fullmatch(r"vosk-[\w.-]{1,100}", name, re.ASCII) or name.endswith(".zip"):
        raise LivegistError(
            f"there is no model directory {name}; set --model to an extracted Vosk model or a name "
            f"like {DEFAULT_MODEL}, or add --asr whisper for a Whisper model"
        )
    return get_cached_directory(name, lambda parent: _fetch_model(name, parent, on_progress))


def load_vosk_model(directory: Path) -> vosk.Model:
    """Load the model with extra Kaldi options, through a temporary directory of symlinks.

    Dither is disabled: Kaldi shares one random generator between threads, so its output would
    not be reproducible.
    """
    directory = directory.resolve()
    feature_config = _find_feature_config(directory)
    if feature_config is None:
        raise LivegistError(f"{directory} is not a Vosk model: it needs am/final.mdl and conf/")
    options = {feature_config: "--dither=0", directory / "conf/model.conf": _LOW_LATENCY_OPTIONS}
    vosk.SetLogLevel(-3)
    with tempfile.TemporaryDirectory() as overlay:
        try:
            for source in [*directory.iterdir(), *directory.glob("conf/*")]:
                target = overlay / source.relative_to(directory)
                if source == directory / "conf":
                    target.mkdir()
                elif source in options:
                    target.write_bytes(source.read_bytes() + f"\n{options[source]}\n".encode())
                else:
                    target.symlink_to(source)
            return vosk.Model(overlay)
        except Exception as error:  # Vosk raises plain Exception.
            raise LivegistError(f"cannot load the Vosk model in {directory}: {error}") from error


def _fetch_model(name: str, parent: Path, on_progress: ProgressCallback | None) -> Path:
    url = f"{MODELS_URL}/{name}.zip"
    try:
        _download_archive(url, parent / "model.zip", PINNED_ARCHIVES.get(name), on_progress)
        return _extract_model(parent / "model.zip", parent / "extracted")
    except (OSError, HTTPException, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise LivegistError(
            f"cannot fetch Vosk's model from {url} ({getattr(error, 'reason', error)}); "
            "set --model to a local model directory, or use --asr whisper"
        ) from error


def _download_archive(
    url: str, target: Path, pinned: tuple[int, str] | None, on_progress: ProgressCallback | None
) -> None:
    digest, received, start_time = hashlib.sha256(), 0, time.monotonic()
    with urlopen(url, timeout=TIMEOUT_SECONDS) as response, target.open("wb") as file:
        size = pinned[0] if pinned else int(response.headers.get("Content-Length") or 0)
        max_size = min(size or MAX_MODEL_BYTES, MAX_MODEL_BYTES)
        while block := response.read1(2**18):
            file.write(block)
            digest.update(block)
            received += len(block)
            if received > max_size:
                raise ValueError(f"the archive is larger than {max_size:,} bytes")
            elapsed = time.monotonic() - start_time
            if elapsed > 2 * TIMEOUT_SECONDS + received / MIN_BYTES_PER_SECOND:
                raise TimeoutError(f"the download is slower than {MIN_BYTES_PER_SECOND:,} bytes/s")
            if on_progress:
                on_progress(received, size or received)
    if received < size:
        raise ValueError(f"the connection closed after {received:,} of {size:,} bytes")
    if pinned and digest.hexdigest() != pinned[1]:
        raise ValueError("SHA-256 checksum mismatch")


def _extract_model(archive_path: Path, target: Path) -> Path:
    with zipfile.ZipFile(archive_path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
            raise ValueError(f"the extracted model is larger than {MAX_MODEL_BYTES:,} bytes")
        archive.extractall(target)
    for directory in target.glob("*/"):
        if _find_feature_config(directory):
            return directory
    raise ValueError("the archive contains no Vosk model")


def _find_feature_config(directory: Path) -> Path | None:
    """Return the feature extraction options file, in any of the layouts that Vosk supports."""
    for model, config in (
        ("am/final.mdl", "conf/mfcc.conf"),
        ("am/final.mdl", "conf/fbank.conf"),
        ("final.mdl", "mfcc.conf"),
    ):
        if (directory / model).is_file() and (directory / config).is_file():
            return directory / config
    return None
