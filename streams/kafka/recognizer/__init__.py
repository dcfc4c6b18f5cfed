"""The recogniser worker: from the audio topic to the words topic."""
