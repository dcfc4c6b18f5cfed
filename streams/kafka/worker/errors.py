class PartitionLostError(Exception):
    """The partition's in-memory state is stale. It is discarded, and restored if still assigned."""
