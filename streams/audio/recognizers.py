"""Loads the configured recogniser, once per process."""

import threading

from ..callbacks import ProgressCallback
from .protocols import Recognizer
from .settings import AudioSettings

_cache: dict[tuple[object, ...], Recognizer] = {}
_cache_lock = threading.Lock()


def load_recognizer(
    settings: AudioSettings, on_progress: ProgressCallback | None = None
) -> Recognizer:
    """Return the shared recogniser. `on_progress` receives the byte counts of a Vosk download."""
    model, language, thread_count = settings.model, settings.whisper_language, settings.thread_count
    key = (settings.asr, model, language, thread_count)
    with _cache_lock:
        if key not in _cache:
            if settings.asr == "vosk":
                from .vosk.recognizer import VoskRecognizer

                _cache[key] = VoskRecognizer(model, thread_count, on_progress)
            else:
                from .whisper.recognizer import WhisperRecognizer

                _cache[key] = WhisperRecognizer(model, thread_count, language)
        return _cache[key]
