"""Settings of `livegist lag`."""

from typing import Annotated

from msgspec import Meta, Struct


class LagSettings(Struct, frozen=True, kw_only=True):
    """Lag settings."""

    group: Annotated[
        tuple[str, ...],
        Meta(description="consumer group to report (default: all that read livegist's topics)"),
    ] = ()
    cluster_name: Annotated[
        str, Meta(min_length=1, description="the cluster_name label of the metrics")
    ] = "livegist"
    interval: Annotated[
        float, Meta(ge=0.1, le=3600, description="seconds between polls in --watch and --serve")
    ] = 2.0
