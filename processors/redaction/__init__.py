"""Masks payment cards and, on request, other personal data. `Redactor` is the entry point."""
