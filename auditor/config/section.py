"""What every part of the config shares."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict


class IsPath:
    """Marks a value that the loader resolves against the folder of the file that names it."""


Location = Annotated[str, IsPath]
# YAML reads `2024`, `2024-01-31` and `true` as other types, yet users mean them as text here.
Text = Annotated[
    str,
    BeforeValidator(
        lambda value: value if value is None or isinstance(value, list | dict) else str(value),
        json_schema_input_type=str | float | bool,
    ),
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)
