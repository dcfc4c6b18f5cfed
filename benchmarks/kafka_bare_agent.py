"""The baseline of `kafka_load`: prints the seconds that Faust takes to forward some records."""

import asyncio
import os
import sys
import time

import faust


async def main(broker: str, prefix: str, record_count: str) -> None:
    app = faust.App(f"{prefix}.bare", broker=f"kafka://{broker}", web_enabled=False)
    words, output = (app.topic(f"{prefix}.{n}", value_serializer="raw") for n in ("words", "audio"))

    @app.agent(words)
    async def forward_records(stream):
        start_time, forwarded_count = None, 0
        async for key, value in stream.items():
            start_time, forwarded_count = start_time or time.perf_counter(), forwarded_count + 1
            await output.send(key=key, value=value)
            if forwarded_count == int(record_count):
                await app.producer.flush()
                print(time.perf_counter() - start_time, flush=True)
                os._exit(0)

    app.conf.key_serializer = "raw"
    await app.start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
