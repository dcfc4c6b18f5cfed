"""SASL over TLS, with a client certificate, against a broker that requires them."""

import os
import socketserver
import subprocess
import threading

import pytest
from msgspec.structs import replace

from livegist.examples import WORDS
from livegist.streams.kafka.settings import KafkaSettings
from tests.support.broker import (
    Broker,
    build_kafka_flags,
    find_free_port,
    make_kafka_settings,
    run_worker_process,
)
from tests.support.command import run_expecting_error, run_livegist

PASSWORD = "correct-horse-battery"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """The settings of the SASL_SSL listener, and an environment with its credentials."""
    directory, port = tmp_path_factory.mktemp("secured"), find_free_port()
    key, certificate, keystore = (
        directory / name for name in ("key.pem", "cert.pem", "keystore.pem")
    )
    request = "openssl req -x509 -newkey rsa -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate],
        check=True, capture_output=True,
    )  # fmt: skip
    keystore.write_text(key.read_text() + certificate.read_text())
    login = (
        f'org.apache.kafka.common.security.plain.PlainLoginModule required user_ops="{PASSWORD}";'
    )
    properties = f"""
listeners=PLAINTEXT://127.0.0.1:$PORT,CONTROLLER://127.0.0.1:$CONTROLLER,SASL_SSL://127.0.0.1:{port}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config={login}
listener.name.sasl_ssl.ssl.client.auth=required
ssl.keystore.type=PEM
ssl.keystore.location={keystore}
ssl.truststore.type=PEM
ssl.truststore.location={certificate}
"""
    variables = {
        "LIVEGIST_SASL_USERNAME": "ops",
        "LIVEGIST_SASL_PASSWORD": PASSWORD,
        "LIVEGIST_TLS_CA": str(certificate),
        "LIVEGIST_TLS_CERT": str(certificate),
        "LIVEGIST_TLS_KEY": str(key),
    }
    with Broker(directory / "broker", properties):
        yield make_kafka_settings(f"127.0.0.1:{port}"), os.environ | variables


def test_every_command_works_and_no_log_contains_the_password_or_speech(secured, tmp_path):
    kafka, env = secured
    with (
        (tmp_path / "log").open("w") as log,
        run_worker_process(kafka, "--log-level", "debug", env=env, stderr=log),
    ):
        run_livegist(
            "replay", WORDS, "--meeting", "m", "--speed", "max", *build_kafka_flags(kafka), env=env
        )
        assert "gutter" in run_livegist("watch", "m", *build_kafka_flags(kafka), env=env).stdout
        assert (
            "gutter"
            in run_livegist("export", "m", "--wait", *build_kafka_flags(kafka), env=env).stdout
        )
        assert ".worker" in run_livegist("lag", *build_kafka_flags(kafka), env=env).stdout
        run_livegist("forget", "m", *build_kafka_flags(kafka), env=env)
    log_text = (tmp_path / "log").read_text()
    assert "has partitions" in log_text
    assert PASSWORD not in log_text
    assert "gutter" not in log_text


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"LIVEGIST_SASL_PASSWORD": "wrong-" + PASSWORD}, "username or password"),
        ({"LIVEGIST_SASL_MECHANISM": "SCRAM-SHA-256"}, "UnsupportedSaslMechanism"),
        ({"LIVEGIST_TLS_CA": ""}, "certificate verify failed"),
        ({"LIVEGIST_TLS_CA": "missing.pem"}, "cannot use the TLS file missing.pem"),
        ({"LIVEGIST_SASL_PASSWORD": ""}, "SASL needs both"),
    ],
)
def test_a_failed_login_names_its_cause_and_not_the_password(secured, overrides, cause):
    kafka, env = secured
    line = run_expecting_error("export", "m", *build_kafka_flags(kafka), env=env | overrides)
    assert cause in line
    assert PASSWORD not in line


def test_a_connection_closed_during_login_suggests_wrong_credentials():
    class ClosingHandler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)

    env = os.environ | {"LIVEGIST_SASL_USERNAME": "ops", "LIVEGIST_SASL_PASSWORD": PASSWORD}
    with socketserver.TCPServer(("127.0.0.1", 0), ClosingHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_address[1]}"
        line = run_expecting_error("export", "m", "--broker", address, "--tls", "off", env=env)
        server.shutdown()
    assert "closed the connection, as on a wrong username or password" in line


def test_settings_do_not_show_their_secrets():
    settings = replace(KafkaSettings(), sasl_password=PASSWORD, tls_key_password=PASSWORD)
    assert PASSWORD not in f"{settings} {settings!r} {settings.__rich_repr__()}"
