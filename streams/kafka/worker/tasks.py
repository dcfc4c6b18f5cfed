import asyncio
from collections.abc import Awaitable, Iterable


async def gather_all(awaitables: Iterable[Awaitable[None]]) -> None:
    """Await all, then raise the first error. A `TaskGroup` would cancel writes in flight."""
    for result in await asyncio.gather(*awaitables, return_exceptions=True):
        if result is not None:
            raise result
