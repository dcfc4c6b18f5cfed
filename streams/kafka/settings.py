"""Settings of the Kafka connection, the topics and the text worker."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

DEFAULT_BROKER = "127.0.0.1:9092"


class KafkaSettings(Struct, frozen=True, kw_only=True):
    """Kafka settings. Topic settings apply when a topic is created."""

    broker: Annotated[
        str | None, Meta(description="HOST:PORT of a Kafka broker, or several with commas")
    ] = None
    topic_prefix: Annotated[
        str,
        Meta(pattern=r"^[A-Za-z0-9._-]{1,200}\Z", description="prefix of topic and group names"),
    ] = "livegist"
    partitions: Annotated[
        int, Meta(ge=1, le=10_000, description="of new topics; the maximum number of workers")
    ] = 12
    replication: Annotated[
        Annotated[int, Meta(ge=1, le=100)] | None,
        Meta(description="replicas of new topics (default: 3, or one per broker)"),
    ] = None
    retention_hours: Annotated[
        Annotated[float, Meta(gt=0, le=1e6)] | None,
        Meta(
            description="delete a meeting and its recording this long after its last change, with"
            " or without Kafka (default: never; Kafka keeps raw words for 168)"
        ),
    ] = None
    tls: Annotated[
        Literal["auto", "on", "off"],
        Meta(description="'auto' uses TLS if SASL or a TLS file is set"),
    ] = "auto"
    tls_ca: Annotated[
        str | None, Meta(description="PEM file of trusted CAs (default: the system's)")
    ] = None
    tls_cert: Annotated[str | None, Meta(description="PEM file of the client certificate")] = None
    tls_key: Annotated[str | None, Meta(description="PEM file of this client's key")] = None
    tls_key_password: Annotated[
        str | None, Meta(description="the key's password; prefer the environment variable")
    ] = None
    sasl_mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], Meta(description="SASL mechanism")
    ] = "PLAIN"
    sasl_username: Annotated[str | None, Meta(description="log in with SASL as this user")] = None
    sasl_password: Annotated[
        str | None, Meta(description="the SASL password; prefer the environment variable")
    ] = None

    @property
    def servers(self) -> list[str]:
        return [server.strip() for server in (self.broker or DEFAULT_BROKER).split(",")]

    @property
    def retention_seconds(self) -> float | None:
        return self.retention_hours and self.retention_hours * 3600

    @property
    def deletion_delay(self) -> float:
        """The maximum seconds for which the brokers keep data that is deleted or has expired."""
        return min(self.retention_hours or 24, 24) * 3600

    @property
    def secrets(self) -> list[str]:
        return [secret for secret in (self.sasl_password, self.tls_key_password) if secret]

    def __rich_repr__(self) -> list[tuple[str, object]]:
        return [
            (name, "***" if value and name.endswith("password") else value)
            for name in self.__struct_fields__
            for value in [getattr(self, name)]
        ]

    def __repr__(self) -> str:
        return f"KafkaSettings({', '.join(f'{k}={v!r}' for k, v in self.__rich_repr__())})"


class WorkerSettings(Struct, frozen=True, kw_only=True):
    """Worker settings."""

    meeting_timeout: Annotated[
        float, Meta(gt=0, description="end a meeting that has had no record for this many seconds")
    ] = 600.0
    snapshot_seconds: Annotated[
        float, Meta(gt=0, description="snapshot interval: the most work that a crash repeats")
    ] = 20.0
