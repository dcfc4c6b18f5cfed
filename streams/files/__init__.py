"""Input files and output directories: discovery, reading, parallel processing and resumption."""
