"""The options of one `livegist summarize` run, in a form that can be sent to a worker process."""

from msgspec import Struct

from ..processors.settings import Settings
from ..report import Report, summarize
from ..streams.audio.settings import AudioSettings
from ..streams.callbacks import NoticeCallback, ProgressCallback
from ..streams.files.inputs import MeetingInput
from ..web.exports.settings import ExportSettings


class SummaryJob(Struct, frozen=True):
    """Everything that an output depends on, apart from its input."""

    summary: Settings
    audio: AudioSettings
    export: ExportSettings
    start: float
    stop: float | None

    def summarize_input(
        self, source: MeetingInput, on_progress: ProgressCallback | None, on_notice: NoticeCallback
    ) -> Report:
        return summarize(
            source, self.summary, self.audio,
            start=self.start, stop=self.stop, on_progress=on_progress, on_notice=on_notice,
        )  # fmt: skip
