"""I/O: files, audio, Kafka, the gateway and telemetry."""
