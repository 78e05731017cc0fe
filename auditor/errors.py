"""Everything that the user can fix is an AuditError."""


class AuditError(Exception):
    """Says what is wrong, where, and how to fix it."""


class ConfigError(AuditError):
    """A setting is wrong. With `key`, the loader puts the file and line before the message."""

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


class MissingColumnError(ConfigError):
    """The config names a column that the data lacks."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


class DataError(AuditError):
    """The data cannot be read, or cannot be fitted as it stands."""


class ReportError(AuditError):
    """An output could not be written."""
