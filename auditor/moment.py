"""The present, which SOURCE_DATE_EPOCH can fix for a reproducible report."""

import os
from datetime import UTC, datetime

from auditor.errors import ConfigError


def now() -> datetime:
    try:
        epoch = os.environ.get("SOURCE_DATE_EPOCH")
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise ConfigError("SOURCE_DATE_EPOCH must be a whole number of seconds.") from error
