"""The Compose file's commands, variables, health checks, alerts and queries, without Docker."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.parse import quote

import pytest
import yaml

from livegist.examples import WORDS
from tests.support.broker import build_kafka_flags, find_free_port, wait_until
from tests.support.command import LIVEGIST_COMMAND, run_livegist
from tests.support.monitoring import fetch_endpoint

ROOT = Path(__file__).resolve().parents[2]
PROMETHEUS_DIRECTORY = ROOT / "deploy" / "prometheus"
SECRETS = {"LIVEGIST_TOKEN": "a-token-for-this-test", "GRAFANA_PASSWORD": "a-password"}


def run_compose_config(variables):
    command = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    command += ["--env-file", os.devnull, "config", "--format", "json"]
    environment = {name: os.environ[name] for name in ("PATH", "HOME")} | variables
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    result = run_compose_config(SECRETS)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


def test_every_service_binds_to_loopback_and_has_a_health_check(services):
    for service in services.values():
        assert {port["host_ip"] for port in service.get("ports", ())} <= {"127.0.0.1"}
        assert service["healthcheck"]["test"]
        for volume in service.get("volumes", ()):
            assert volume["type"] == "volume" or Path(volume["source"]).is_dir()


@pytest.mark.parametrize("secret", SECRETS)
def test_an_empty_secret_is_rejected(secret):
    result = run_compose_config(SECRETS | {secret: ""})
    assert result.returncode != 0
    assert secret in result.stderr


def test_promtool_accepts_the_configuration_and_the_alert_tests_pass():
    for arguments in ("check config prometheus.yml", "test rules alerts.test.yml"):
        subprocess.run(["promtool", *arguments.split()], cwd=PROMETHEUS_DIRECTORY, check=True)


def test_every_alert_has_a_unit_test_and_a_runbook_entry():
    rules = (PROMETHEUS_DIRECTORY / "alerts.yml").read_text()
    rule_tests = (PROMETHEUS_DIRECTORY / "alerts.test.yml").read_text()
    _, runbook = (ROOT / "docs" / "operations.md").read_text().split("\n## Runbook\n")
    alerts = set(re.findall(r"alert: (\w+)", rules))
    assert alerts == set(re.findall(r"alertname: (\w+)", rule_tests))
    assert alerts == set(re.findall(r"\n\| `(\w+)` \|", runbook))


class NativeStack(ExitStack):
    """Runs Compose services as local processes, which are killed on exit."""

    def __init__(self, services, kafka, directory):
        super().__init__()
        self.services, self.kafka, self.directory, self.ports = services, kafka, directory, {}

    def start_process(self, command, **options):
        process = self.enter_context(subprocess.Popen(command, **options))
        self.callback(process.kill)
        return process

    def start_service(self, name, *extra_flags):
        """Only the addresses and the data directory differ from the container's."""
        service, port = self.services[name], str(self.ports.setdefault(name, find_free_port()))
        overrides = {"0.0.0.0": "127.0.0.1", "9460": port, "/data": str(self.directory / name)}
        variables = {key: overrides.get(text, text) for key, text in service["environment"].items()}
        arguments = [overrides.get(argument, argument) for argument in service["command"]]
        command = [*LIVEGIST_COMMAND, *arguments, *build_kafka_flags(self.kafka), *extra_flags]
        process = self.start_process(command, env=os.environ | variables)
        wait_until(
            lambda: process.poll() is not None or fetch_endpoint(port, "/readyz")[0] == 200,
            description=name,
        )
        health_check = re.sub("9460|8080", port, service["healthcheck"]["test"][3])
        subprocess.run([sys.executable, "-c", health_check], check=True)
        return process

    def start_prometheus(self):
        """Uses static targets instead of DNS discovery, and shorter intervals."""
        config = yaml.safe_load((PROMETHEUS_DIRECTORY / "prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["scrape_configs"] = [
            {"job_name": name, "static_configs": [{"targets": [f"127.0.0.1:{self.ports[name]}"]}]}
            for job in config["scrape_configs"]
            if (name := job["job_name"]) in self.ports
        ]
        (self.directory / "prometheus.yml").write_text(yaml.safe_dump(config))
        rules = (PROMETHEUS_DIRECTORY / "alerts.yml").read_text()
        (self.directory / "alerts.yml").write_text(rules.replace("for: 30s", "for: 2s"))
        self.prometheus_port = find_free_port()
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=warn"]
        flags.append(f"--web.listen-address=127.0.0.1:{self.prometheus_port}")
        self.start_process(["prometheus", *flags], cwd=self.directory)

    def query_series(self, expression):
        path = f"/api/v1/query?query={quote(expression)}"
        status, body = fetch_endpoint(self.prometheus_port, path)
        assert status in (0, 200, 503), body
        results = json.loads(body)["data"]["result"] if status == 200 else []
        return [series for series in results if series["value"][1] != "NaN"]

    def wait_for_series(self, expression):
        return wait_until(partial(self.query_series, expression), description=expression)


def test_grafana_queries_return_data_and_a_stopped_worker_alerts(services, kafka, tmp_path):
    panels = json.loads((ROOT / "deploy/grafana/dashboards/livegist.json").read_text())["panels"]
    replay_arguments = ["replay", WORDS, *build_kafka_flags(kafka), "--speed", "max"]
    with NativeStack(services, kafka, tmp_path) as stack:
        worker = stack.start_service("worker")
        stack.start_service("lag")
        web_port = stack.ports["web"] = find_free_port()
        stack.start_service("web", "--port", str(web_port), "--vosk-port", "0", "--no-preload")
        stack.start_prometheus()
        stack.wait_for_series("count(up == 1) == 2")
        run_livegist(*replay_arguments)
        for target in (target for panel in panels for target in panel["targets"]):
            stack.wait_for_series(target["expr"].replace("$__rate_interval", "5m"))
        assert not stack.query_series('ALERTS{alertstate="firing"}')

        worker.terminate()
        assert worker.wait(60) == 0
        run_livegist(*replay_arguments, "--meeting", "unprocessed")
        (alert,) = stack.wait_for_series('ALERTS{alertname="WorkersStopped", alertstate="firing"}')
        assert alert["metric"]["group"] == f"{kafka.topic_prefix}.worker"
        stack.wait_for_series("kafka_consumergroup_group_max_lag_seconds > 1")
