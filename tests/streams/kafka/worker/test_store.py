"""Partition ownership and fencing, on a real broker."""

import asyncio

import pytest
from aiokafka import TopicPartition

from livegist.streams.kafka.client.topics import ensure_topics
from livegist.streams.kafka.worker.errors import PartitionLostError
from livegist.streams.kafka.worker.fenced import OutgoingRecord
from livegist.streams.kafka.worker.store import PartitionStore, open_cluster
from tests.streams.kafka.checker import read_topics


def create_store(cluster):
    return PartitionStore(cluster, 0, cluster.topics.checkpoints)


async def claim_and_load(store):
    await store.claim()
    return await store.load_snapshots()


def run_with_cluster(kafka, run_scenario):
    async def main():
        async with open_cluster(kafka) as cluster:
            await run_scenario(cluster)

    ensure_topics(kafka)
    asyncio.run(main())


def test_the_broker_rejects_every_write_of_a_former_owner(kafka):
    async def run_scenario(cluster):
        partition = TopicPartition(cluster.topics.summaries, 0)
        old, new = create_store(cluster), create_store(cluster)
        await claim_and_load(old)
        await old.writer.write(partition, [OutgoingRecord(b"key", b"1")])
        (offset,) = await old.write_snapshots([("m", b"first")])
        assert await claim_and_load(new) == {"m": (offset, b"first")}
        await new.writer.write(partition, [OutgoingRecord(b"key", b"3")])
        for stale_write in (
            old.writer.write(partition, [OutgoingRecord(b"key", b"2")]),
            old.write_snapshots([("m", b"stale")]),
            old.write_checkpoint(resume_offset=7),
        ):
            with pytest.raises(PartitionLostError):
                await stale_write

    run_with_cluster(kafka, run_scenario)
    assert [record.value for record in read_topics(kafka, "summaries")] == [b"1", b"3"]
    assert b"stale" not in [record.value for record in read_topics(kafka, "snapshots")]


@pytest.mark.parametrize("owned_before", [False, True])
def test_only_one_of_two_concurrent_claims_can_write(kafka, owned_before):
    async def run_scenario(cluster):
        if owned_before:
            await create_store(cluster).claim()
        stores = [create_store(cluster), create_store(cluster)]
        claims = await asyncio.gather(*(s.claim() for s in stores), return_exceptions=True)
        owners = [store for store, failed in zip(stores, claims, strict=True) if not failed]
        writes = await asyncio.gather(
            *(s.write_checkpoint(resume_offset=1) for s in owners), return_exceptions=True
        )
        assert writes.count(None) == 1
        assert all(isinstance(result, PartitionLostError | None) for result in claims + writes)

    run_with_cluster(kafka, run_scenario)


def test_a_new_owner_reads_only_the_snapshots_after_the_checkpoint(kafka):
    async def run_scenario(cluster):
        old, new = create_store(cluster), create_store(cluster)
        await claim_and_load(old)
        large = [(f"ended-{number}", bytes(400_000)) for number in range(5)]
        *offsets, live_offset = await old.write_snapshots([*large, ("live", b"state")])
        await old.write_checkpoint(state_offset=live_offset)
        assert await claim_and_load(new) == {"live": (live_offset, b"state")}
        assert await new.read_snapshot(offsets[3]) == bytes(400_000)

    run_with_cluster(kafka, run_scenario)
