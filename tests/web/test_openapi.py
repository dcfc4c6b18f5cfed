"""The OpenAPI document."""

import jsonschema


def test_responses_match_their_schemas(server, ended_meeting):
    document = server.get_json("/api/openapi.json")
    checked_count = 0
    for path, methods in document["paths"].items():
        content = methods.get("get", {}).get("responses", {}).get("200", {}).get("content", {})
        if schema := content.get("application/json", {}).get("schema"):
            query = {"q": "roof"} if path.endswith("/search") else {}
            response = server.get_json(path.replace("{meeting}", ended_meeting), **query)
            assert response, path
            jsonschema.validate(response, schema | {"components": document["components"]})
            checked_count += 1
    assert checked_count >= 10
