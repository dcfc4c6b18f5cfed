"""Reads the health and metrics endpoints of a process under test."""

from urllib.error import HTTPError
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families


def fetch_endpoint(port, path):
    """Return the HTTP status and the body. The status is 0 if the connection fails."""
    try:
        with urlopen(f"http://127.0.0.1:{port}{path}", timeout=20) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return 0, ""


def scrape_metrics(port):
    """Return each sample keyed by `NAME LABEL=VALUE,...`, with sorted labels."""
    return {
        f"{name} {','.join(map('='.join, sorted(labels.items())))}".strip(): value
        for family in text_string_to_metric_families(fetch_endpoint(port, "/metrics")[1])
        for name, labels, value, *_ in family.samples
    }
