"""The text worker: runs the pipeline on its assigned partitions of the words topic."""

import asyncio
import gc
from functools import partial

from ....processors.settings import Settings
from ...runtime.recovery import open_pipeline
from ...telemetry.monitoring import WorkerMonitor
from ..settings import KafkaSettings, WorkerSettings
from .consumer_loop import ConsumerLoop
from .membership import GroupMember
from .store import open_cluster
from .text_partition import TextPartition, TextWorkerConfig

# About 600 words, or 50 ms of work.
_BATCH_BYTES = 32_000


def run_text_worker(
    kafka: KafkaSettings,
    partition_count: int,
    worker: WorkerSettings,
    settings: Settings,
    monitor: WorkerMonitor,
) -> None:
    """Run until SIGTERM or SIGINT. `partition_count` is the result of `ensure_topics`."""
    config = TextWorkerConfig(partition_count, worker, settings, kafka)

    async def consume_words() -> None:
        async with open_cluster(kafka) as cluster:
            member = GroupMember(kafka, cluster.topics.worker_group, cluster.topics.words)
            create_processor = partial(TextPartition, cluster, config, monitor)
            await ConsumerLoop(member, monitor, create_processor, _BATCH_BYTES).run()

    open_pipeline("model-check", settings)  # Fails early if the models cannot be loaded.
    # A garbage collection pauses every meeting, so young ones are kept small and full ones rare.
    gc.freeze()
    gc.set_threshold(4_000, 1, 1_000)
    asyncio.run(consume_words())
