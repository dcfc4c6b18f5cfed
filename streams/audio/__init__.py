"""Audio decoding and speech recognition: files or live PCM in, `Words` records out."""
