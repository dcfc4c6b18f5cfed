"""Model downloads, from a server on loopback."""

import hashlib
import io
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from livegist.processors.errors import LivegistError
from livegist.streams.audio.vosk import model as vosk_model
from livegist.streams.audio.vosk.model import DEFAULT_MODEL, resolve_vosk_model

UNPINNED_MODEL = "vosk-model-small-de-0.15"
DOWNLOAD_SCRIPT = """
import sys
from livegist.streams.audio.vosk import model as vosk_model
vosk_model.MODELS_URL, vosk_model.TIMEOUT_SECONDS = sys.argv[1], 60
print("started", flush=True)
print(vosk_model.resolve_vosk_model(sys.argv[2]))
"""


def build_archive(*names):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as files:
        for name in names:
            files.writestr(name, name * 1000)
    return data.getvalue()


ARCHIVE = build_archive("model/am/final.mdl", "model/conf/mfcc.conf")


class ArchiveHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.paths.append(self.path)
        self.send_response(server.status)
        self.send_header("Content-Length", str(len(server.body)))
        self.end_headers()
        self.wfile.write(server.body[:100])
        server.response_started.set()
        server.resume_response.wait()
        self.wfile.write(server.body[100 : server.disconnect_offset])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), ArchiveHandler) as server:
        server.status, server.body, server.disconnect_offset, server.paths = 200, ARCHIVE, None, []
        server.response_started, server.resume_response = threading.Event(), threading.Event()
        server.resume_response.set()
        server.handle_error = lambda *_: None
        monkeypatch.setenv("LIVEGIST_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(vosk_model, "MODELS_URL", f"http://127.0.0.1:{server.server_port}")
        pinned = (len(ARCHIVE), hashlib.sha256(ARCHIVE).hexdigest())
        monkeypatch.setitem(vosk_model.PINNED_ARCHIVES, DEFAULT_MODEL, pinned)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.resume_response.set()
        server.shutdown()


def start_download_process():
    command = [sys.executable, "-c", DOWNLOAD_SCRIPT, vosk_model.MODELS_URL, UNPINNED_MODEL]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "started\n"
    return process


def assert_download_fails(tmp_path, message, name=None):
    with pytest.raises(LivegistError, match=f"{message}.*--model.*--asr whisper"):
        resolve_vosk_model(name)
    assert [path for path in tmp_path.glob("models/*") if path.suffix != ".lock"] == []


def test_model_is_downloaded_once_with_progress(server):
    progress = []
    directory = resolve_vosk_model(None, lambda *counts: progress.append(counts))
    assert (directory / "am/final.mdl").is_file()
    assert progress[-1] == (len(ARCHIVE), len(ARCHIVE))
    assert resolve_vosk_model(None) == directory
    assert server.paths == [f"/{DEFAULT_MODEL}.zip"]


@pytest.mark.parametrize(
    ("fault", "name", "message"),
    [
        ({"status": 404}, None, "Not Found"),
        ({"body": ARCHIVE.replace(b"mdlmodel", b"MDLmodel")}, None, "checksum"),
        ({"body": ARCHIVE * 2}, None, "larger"),
        ({"disconnect_offset": 5000}, UNPINNED_MODEL, "connection closed"),
        ({"body": b"<html>Sign in to the guest network</html>"}, UNPINNED_MODEL, "not a zip"),
        ({"body": build_archive("model/README")}, UNPINNED_MODEL, "no Vosk model"),
    ],
)
def test_failed_download_leaves_no_files_and_suggests_alternatives(
    server, tmp_path, fault, name, message
):
    vars(server).update(fault)
    assert_download_fails(tmp_path, message, name)


def test_stalled_download_times_out(server, tmp_path, monkeypatch):
    monkeypatch.setattr(vosk_model, "TIMEOUT_SECONDS", 0.3)
    server.resume_response.clear()
    assert_download_fails(tmp_path, "timed out")


def test_refused_connection_is_reported(server, tmp_path):
    server.shutdown()
    server.server_close()
    assert_download_fails(tmp_path, "refused")


def test_archive_cannot_write_outside_its_directory(server, tmp_path):
    server.body = build_archive("model/am/final.mdl", "model/conf/mfcc.conf", "../../../outside")
    resolve_vosk_model(UNPINNED_MODEL)
    assert list(tmp_path.rglob("outside")) == []


def test_concurrent_processes_share_one_download(server):
    server.resume_response.clear()
    processes = [start_download_process(), start_download_process()]
    assert server.response_started.wait(60)
    server.resume_response.set()
    directories = {process.communicate(timeout=60)[0].strip() for process in processes}
    assert directories == {str(resolve_vosk_model(UNPINNED_MODEL))}
    assert len(server.paths) == 1


def test_killed_download_does_not_affect_the_next(server):
    server.resume_response.clear()
    with start_download_process() as process:
        assert server.response_started.wait(60)
        process.kill()
    server.resume_response.set()
    assert (resolve_vosk_model(UNPINNED_MODEL) / "am/final.mdl").stat().st_size == 18_000
