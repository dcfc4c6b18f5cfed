"""Synchronous Kafka clients: topics, publishing, subscribing and checkpoints."""
