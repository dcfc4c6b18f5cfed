"""Live audio, from a connection through the recogniser to the meeting log."""
