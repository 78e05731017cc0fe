"""The `engine` keys: where the passes over the data run."""

import re

from pydantic import Field, PositiveFloat, field_validator

from auditor.config.section import Section


class Engine(Section):
    scheduler: str | None = Field(
        None,
        description="A Dask scheduler, as tcp://HOST:PORT or tls://HOST:PORT, whose workers read "
        "Parquet. The environment variable AUDITOR_TRUSTED_SCHEDULERS must list it too.",
    )
    worker_wait: PositiveFloat = Field(
        60, description="Seconds to wait while the scheduler has no worker."
    )

    @field_validator("scheduler")
    @classmethod
    def _is_bare_address(cls, address: str | None) -> str | None:
        # The config goes into the reports, so an address may have no room for a secret.
        if address and not re.fullmatch(r"(tcp|tls)://([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}", address):
            raise ValueError("write tcp://HOST:PORT or tls://HOST:PORT, with no user or password")
        return address
