"""Where the pipeline runs: in this process, or in Kafka workers."""
