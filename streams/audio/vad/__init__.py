"""Voice activity detection: selects the audio that is sent to a recogniser."""
