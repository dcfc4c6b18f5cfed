"""Training of the minutes model."""
