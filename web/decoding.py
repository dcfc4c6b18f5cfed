"""Reads and validates request data. Invalid input raises `LivegistError`."""

import asyncio
from collections.abc import Collection

import msgspec
from aiohttp import web

from ..processors.errors import LivegistError
from ..streams.gateway.errors import TooLargeError

MAX_BODY_BYTES = 2_000_000
JSON_ERRORS = (msgspec.DecodeError, UnicodeError, RecursionError)
_BODY_TIMEOUT_SECONDS = 60


async def read_body(request: web.Request) -> bytes:
    try:
        return await asyncio.wait_for(request.read(), _BODY_TIMEOUT_SECONDS)
    except web.HTTPRequestEntityTooLarge as error:
        raise TooLargeError(f"the request body exceeds {MAX_BODY_BYTES:,} bytes") from error


def decode_json[T](data: bytes | str, schema: type[T], description: str) -> T:
    try:
        return msgspec.json.decode(data, type=schema, strict=False)
    except JSON_ERRORS as error:
        raise LivegistError(f"not {description}: {error}") from error


def check_query_names(request: web.Request, known_names: Collection[str]) -> None:
    """Reject an unknown or repeated parameter, which would otherwise be ignored."""
    for name in request.query:
        if name not in known_names:
            expected = ", ".join(sorted(known_names))
            raise LivegistError(f"unknown query parameter {name[:50]!r}; expected: {expected}")
        if len(request.query.getall(name)) > 1:
            raise LivegistError(f"the query parameter {name!r} is repeated")


def decode_query[T](request: web.Request, schema: type[T]) -> T:
    try:
        return msgspec.convert(dict(request.query), schema, strict=False)
    except msgspec.ValidationError as error:
        raise LivegistError(f"invalid query: {error}") from error
