"""What the embedded and Kafka runners share: recovery, idle timeouts and word batching."""
