"""Which settings are not their defaults."""

from typing import Any


def differences(given: Any, default: Any, key: str = "") -> list[str]:
    """As dotted keys."""
    if not (
        isinstance(given, dict) and isinstance(default, dict) and given.keys() <= default.keys()
    ):
        return [key] * (given != default)
    prefix = f"{key}." * bool(key)
    return [each for k in given for each in differences(given[k], default[k], prefix + k)]
