"""Consumer lag, read from the broker."""
