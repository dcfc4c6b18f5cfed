"""Speaker diarization and prosodic features."""
