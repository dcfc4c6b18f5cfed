"""Summarises many inputs into an output directory, in parallel and resumably.

Recordings run on threads, which share one recogniser. Transcripts are bound by the GIL, so those
threads delegate them to worker processes.
"""

from collections.abc import Sequence
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

from msgspec.structs import replace

from ..processors.errors import LivegistError
from ..processors.events import encode
from ..streams.callbacks import ProgressCallback
from ..streams.files.inputs import MeetingInput
from ..streams.files.manifest import Manifest, compute_hash
from ..streams.files.process_pool import IsolatedProcessPool
from ..streams.files.thread_pool import estimate_cost, is_audio_input, process_inputs
from ..web.exports.formats import FORMATS
from ..web.exports.settings import Format
from .job import SummaryJob
from .terminal.messages import print_notice
from .terminal.outcomes import OutcomeCounter
from .terminal.progress import ProgressBar

# Transcripts with a lower total cost finish before worker processes would have started.
_MIN_COST_FOR_PROCESSES = 30.0


class BatchRunner:
    def __init__(
        self, job: SummaryJob, formats: Sequence[Format], output_directory: Path, force: bool
    ) -> None:
        self._job, self._formats, self._force = job, formats, force
        self._manifest = Manifest(output_directory)
        self._outcomes = OutcomeCounter()
        self._audio_inputs: set[MeetingInput] = set()
        # The build key of each output that must be written, by input and format.
        self._pending: dict[MeetingInput, dict[Format, str]] = {}
        model_paths = sorted(Path(job.summary.models).glob("*")) if job.summary.models else []
        self._software_version = version("livegist"), _stat_files(model_paths)

    def summarize_inputs(self, inputs: Sequence[MeetingInput], thread_count: int | None) -> int:
        """Write the missing and stale outputs, and return the exit status."""
        with self._manifest:
            output_paths = self._manifest.output_paths
            for source in inputs:
                if source.is_explicit or source.paths[0].resolve() not in output_paths:
                    self._plan_outputs(source)
            self._preload_recognizer()
            try:
                self._process_pending(thread_count)
            except KeyboardInterrupt:
                self._outcomes.print_totals()
                print_notice("interrupted; run the same command to resume")
                raise
        self._outcomes.print_totals(f"; see {self._manifest.directory}")
        return self._outcomes.exit_status

    def _plan_outputs(self, source: MeetingInput) -> None:
        if is_audio_input(source):
            self._audio_inputs.add(source)
        formats = [
            name for name in self._formats if name != "audio" or source in self._audio_inputs
        ]
        try:
            keys = {
                name: self._compute_build_key(source, name) for name in formats or self._formats
            }
            pending = {name: key for name, key in keys.items() if self._is_stale(source, name, key)}
        except (LivegistError, OSError) as error:
            self._outcomes.record_failure(source, error)
            return
        if pending:
            self._pending[source] = pending
        else:
            self._outcomes.record_success("already done")

    def _compute_build_key(self, source: MeetingInput, format_name: Format) -> str:
        job = self._job
        audio = replace(job.audio, asr_threads=None) if source in self._audio_inputs else None
        settings = job.summary, audio, replace(job.export, format=format_name), job.start, job.stop
        return compute_hash(encode((self._software_version, settings, _stat_files(source.paths))))

    def _is_stale(self, source: MeetingInput, format_name: Format, build_key: str) -> bool:
        """Whether the output must be written. Raises if that would overwrite the user's changes."""
        output_name = self._manifest.assign_name(source, FORMATS[format_name].suffix)
        state = self._manifest.get_state(output_name, build_key)
        if state == "conflict" and not self._force:
            raise LivegistError(
                f"{self._manifest.directory / output_name} was created or edited outside livegist; "
                "add --force to replace it"
            )
        return state != "current"

    def _preload_recognizer(self) -> None:
        """Load the model first, so that a failure is reported once instead of per recording."""
        recordings = [source for source in self._pending if source in self._audio_inputs]
        if not recordings:
            return
        from ..streams.audio.recognizers import load_recognizer

        try:
            with ProgressBar("the recogniser's model") as bar:
                load_recognizer(self._job.audio, bar)
        except LivegistError as error:
            if len(recordings) == len(self._pending):
                raise
            print_notice(str(error))
            for source in recordings:
                del self._pending[source]
                self._outcomes.record_failure(source, LivegistError("no recogniser is loaded"))

    def _process_pending(self, thread_count: int | None) -> None:
        # Transcripts come first because they finish sooner.
        inputs = sorted(self._pending, key=lambda source: source in self._audio_inputs)
        transcripts = [source for source in inputs if source not in self._audio_inputs]
        use_processes = (
            thread_count != 1
            and len(transcripts) > 1
            and sum(map(estimate_cost, transcripts)) > _MIN_COST_FOR_PROCESSES
        )
        with ProgressBar(f"0 of {len(inputs)} files") as bar, IsolatedProcessPool() as pool:

            def process_input(source: MeetingInput, on_progress: ProgressCallback) -> None:
                build_keys = self._pending[source]
                arguments = self._job, source, list(build_keys)
                if use_processes and source not in self._audio_inputs:
                    outputs, notices = pool.run_task(_render_outputs, *arguments)
                else:
                    outputs, notices = _render_outputs(*arguments, on_progress)
                for (name, build_key), data in zip(build_keys.items(), outputs, strict=True):
                    if self._is_stale(source, name, build_key):
                        self._manifest.write_output(source, FORMATS[name].suffix, build_key, data)
                for message in notices:
                    bar.print_notice(message)

            with closing(process_inputs(inputs, process_input, thread_count, bar)) as results:
                for completed_count, (source, error) in enumerate(results, 1):
                    bar.label = f"{completed_count} of {len(inputs)} files"
                    if error:
                        self._outcomes.record_failure(source, error)
                    else:
                        self._outcomes.record_success("summarised")


def _render_outputs(
    job: SummaryJob,
    source: MeetingInput,
    formats: list[Format],
    on_progress: ProgressCallback | None = None,
) -> tuple[list[bytes], list[str]]:
    """Return the report of `source` in each of `formats`, and the notices from reading it."""
    notices: list[str] = []
    report = job.summarize_input(source, on_progress, notices.append)
    return [report.export(replace(job.export, format=name)) for name in formats], notices


def _stat_files(paths: Sequence[Path]) -> list[tuple[int, int]]:
    """Return sizes and modification times. A missing file is reported later, when it is read."""
    signatures = []
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            signatures.append((status.st_size, status.st_mtime_ns))
    return signatures
