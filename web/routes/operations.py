"""Routes for health checks and load."""

from typing import Annotated

from msgspec import Meta, Struct

from ...streams.gateway.backlog import read_pending_listings
from ...streams.gateway.errors import UnavailableError
from ...streams.gateway.load_history import LoadHistory, OperationsReport
from ...streams.gateway.runners.interface import Runner
from ...streams.gateway.storage.database import Database
from ...streams.gateway.storage.disk import require_writable_disk
from ...streams.gateway.storage.meetings import MeetingListing
from ..auth import Access
from ..routing import RouteTable

routes = RouteTable()


class _OperationsQuery(Struct):
    since: Annotated[float, Meta(description="only samples after this Unix time")] = 0.0


@routes.add("GET", "/api/ops", Access.READ, response=OperationsReport)
async def get_operations(query: _OperationsQuery, history: LoadHistory) -> OperationsReport:
    """Get the lag and the load of the last hour."""
    return history.build_report(query.since)


class BacklogReport(Struct):
    """`behind` is the pipeline's lag in seconds, or null if it is unknown.

    `meetings` has those with unprocessed records, with the title and state that they will have.
    """

    behind: float | None
    trouble: str | None
    meetings: list[MeetingListing]


@routes.add("GET", "/api/backlog", Access.READ, response=BacklogReport)
async def get_backlog(runner: Runner, database: Database) -> BacklogReport:
    """Get what the meeting list does not show yet, because the workers are down or behind."""
    backlog = runner.backlog
    return BacklogReport(
        behind=round(backlog.seconds, 1) if backlog.is_known else None,
        trouble=backlog.failure if runner.ready else "The server is still reading the topics.",
        meetings=await database.read(read_pending_listings, backlog.pending),
    )


class Health(Struct):
    ok: bool = True


@routes.add("GET", "/healthz", Access.PUBLIC, response=Health, operation_id="alive")
async def check_liveness() -> Health:
    """Check that the server responds."""
    return Health()


@routes.add("GET", "/readyz", Access.PUBLIC, response=Health, operation_id="ready")
async def check_readiness(runner: Runner, database: Database) -> Health:
    """Check that the server can write to its disk, and has read the topics' earlier events."""
    await require_writable_disk(database)
    if not runner.ready:
        raise UnavailableError("the server is still reading the topics")
    return Health()
