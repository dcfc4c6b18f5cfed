"""Question-answer linking."""
