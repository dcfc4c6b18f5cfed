"""The OpenAPI document, generated from the route declarations."""

import inspect
from collections.abc import Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import msgspec

from ..processors.events import MAX_NAME_LENGTH
from .auth import Access
from .errors import ErrorResponse
from .routing import Route

_ACCESS_DESCRIPTIONS = {
    Access.MEETING: "Needs either token, or the meeting's invitation.",
    Access.READ: "Needs either token.",
    Access.SPEAK: "Needs the write token, or the meeting's invitation.",
    Access.INVITE: "Needs the write token, or the meeting's invitation.",
    Access.WRITE: "Needs the write token.",
}


def build_openapi_document(routes: Sequence[Route]) -> dict[str, Any]:
    declarations = [ErrorResponse, *(item for r in routes for item in (r.body, r.response))]
    types = [value for item in declarations for value in _get_media_types(item).values() if value]
    schemas, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )

    def build_content(declaration: Any) -> dict[str, Any]:
        return {
            media_type: {"schema": schemas[types.index(json_type)]} if json_type else {}
            for media_type, json_type in _get_media_types(declaration).items()
        }

    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        summary, _, details = (inspect.getdoc(route.handler) or "").partition("\n\n")
        response: dict[str, Any] = {"description": HTTPStatus(route.status).phrase}
        if route.response:
            response["content"] = build_content(route.response)
        operation = {
            "operationId": route.operation_id or route.handler.__name__,
            "summary": summary,
            "description": f"{details}\n\n{_ACCESS_DESCRIPTIONS.get(route.access, '')}".strip(),
            "parameters": _build_parameters(route),
            "responses": {
                str(route.status): response,
                "default": {"description": "Error", "content": build_content(ErrorResponse)},
            },
        }
        if route.body:
            operation["requestBody"] = {"required": True, "content": build_content(route.body)}
        if route.access == Access.PUBLIC:
            operation["security"] = []
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "livegist",
            "version": version("livegist"),
            "description": "Live summaries of meetings. Tokens apply if the server has any.",
        },
        "paths": paths,
        "security": [{"bearer": []}, {"query": []}, {}],
        "components": {
            "schemas": components,
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "query": {"type": "apiKey", "in": "query", "name": "token"},
            },
        },
    }


def _get_media_types(declaration: Any) -> dict[str, Any]:
    """Map each media type to its JSON type, or to None."""
    if isinstance(declaration, dict):
        return declaration
    if isinstance(declaration, tuple):
        return dict.fromkeys(declaration)
    return {"application/json": declaration} if declaration else {}


def _build_parameters(route: Route) -> list[dict[str, Any]]:
    parameters: list[dict[str, Any]] = []
    if "{meeting}" in route.path:
        schema = {"type": "string", "minLength": 1, "maxLength": MAX_NAME_LENGTH}
        parameters.append({"name": "meeting", "in": "path", "required": True, "schema": schema})
    if query_type := route.query_type:
        (query,) = msgspec.json.schema_components([query_type])[1].values()
        parameters += [
            {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
            for name, schema in query["properties"].items()
        ]
    return parameters
