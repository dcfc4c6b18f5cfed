"""Compares a current value with one that an earlier format stored."""


def select_stored_fields(value, stored):
    """Return `value` without the fields that later formats added to `stored`."""
    if isinstance(stored, dict):
        return {key: select_stored_fields(value[key], item) for key, item in stored.items()}
    if isinstance(stored, list):
        return [select_stored_fields(*pair) for pair in zip(value, stored, strict=False)]
    return value
