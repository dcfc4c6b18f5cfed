"""Replays recordings and transcripts into Kafka."""
