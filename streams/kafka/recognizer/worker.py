"""The recogniser worker: converts its assigned partitions of the audio topic to words."""

from collections.abc import Collection

from ....processors.redaction.settings import DEFAULT_KINDS
from ...audio.live import LiveStream
from ...audio.protocols import Recognizer
from ...audio.settings import AudioSettings
from ...telemetry.monitoring import WorkerMonitor
from ..audio_messages import Audio
from ..settings import KafkaSettings
from ..worker.consumer_loop import ConsumerLoop
from ..worker.membership import GroupMember
from ..worker.store import open_cluster
from .audio_partition import AudioPartition
from .streams import StreamSet

# 1.5 s of audio, because a rebalance waits for every partition's batch.
_BATCH_BYTES = 64_000


async def run_recognizer_worker(
    kafka: KafkaSettings,
    recognizer: Recognizer,
    settings: AudioSettings,
    monitor: WorkerMonitor,
    redacted_kinds: Collection[str] = DEFAULT_KINDS,
) -> None:
    """Run until SIGTERM or SIGINT."""

    def open_stream(audio: Audio, start: float) -> LiveStream:
        return LiveStream(
            recognizer,
            settings,
            meeting=audio.meeting,
            speaker=audio.speaker,
            sample_rate=audio.sample_rate,
            offset=start,
            diarize=audio.diarize,
            redacted_kinds=redacted_kinds,
        )

    def create_processor(partition: int) -> AudioPartition:
        streams = StreamSet(
            partition,
            open_stream,
            single_speaker=settings.speakers == 1,
            redacted_kinds=redacted_kinds,
        )
        return AudioPartition(cluster, partition, streams, monitor)

    async with open_cluster(kafka) as cluster:
        member = GroupMember(kafka, cluster.topics.recognizer_group, cluster.topics.audio)
        await ConsumerLoop(member, monitor, create_processor, _BATCH_BYTES).run()
