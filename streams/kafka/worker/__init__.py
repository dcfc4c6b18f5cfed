"""The text worker, and the partition ownership that the recogniser worker also uses."""
