"""Routes that search transcripts."""

from typing import Annotated

from msgspec import Meta, Struct

from ...streams.gateway.storage.database import Database
from ...streams.gateway.storage.search import SearchHit, find_utterances
from ..auth import Access
from ..routing import MEETING_PATH, RouteTable

routes = RouteTable()


class _SearchQuery(Struct):
    q: Annotated[str, Meta(max_length=200, description="words that must all be in the utterance")]
    limit: Annotated[int, Meta(ge=1, le=500)] = 100


@routes.add("GET", "/api/search", Access.READ, response=list[SearchHit], operation_id="search")
@routes.add("GET", f"{MEETING_PATH}/search", Access.MEETING, response=list[SearchHit])
async def search_meeting(meeting: str | None, query: _SearchQuery, database: Database) -> object:
    """Search utterances by case-insensitive substrings, latest first."""
    return await database.read(find_utterances, query.q, meeting, query.limit)
