"""Terminal output: notices, progress bars and the live summary board."""
