"""Finding a policy."""

import os
from collections.abc import Mapping

from auditor.config.settings import POLICIES, ConfigLike, Settings, policy_file
from auditor.errors import ConfigError
from auditor.text import listed


def load_policy(source: ConfigLike | None) -> Settings:
    """A shipped policy's name, a file or a mapping. None is the empty policy."""
    if source is None or isinstance(source, Mapping):
        return Settings.load(source)
    if not os.path.isfile(path := policy_file(os.fspath(source))):  # noqa: PTH113
        shipped = listed(sorted(file.stem for file in POLICIES.glob("*.yaml")))
        raise ConfigError(f"The policy '{source}' is neither a file nor a shipped one ({shipped}).")
    return Settings.load(path)
