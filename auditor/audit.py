"""The result that `run` and `check` return."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from auditor.config.validation import validated
from auditor.errors import AuditError, ConfigError, DataError
from auditor.results import FORMAT, Finding, Json, Record, Status, plain

if TYPE_CHECKING:
    from auditor.model.frozen.document import Document


@dataclass(frozen=True)
class Audit:
    record: Record
    # The model without its rows, or why there is none.
    _model: "Document | str" = field(
        default="This result holds no model to freeze. Use `auditor freeze` on its config.",
        compare=False,
    )

    def __post_init__(self) -> None:
        # Here, so that no output and no caller ever sees the rows.
        if not self.record.config.get("report", {}).get("rows", True):
            from auditor.privacy import withheld

            object.__setattr__(self, "record", withheld(self.record))

    @staticmethod
    def read(path: str | os.PathLike[str]) -> "Audit":
        """Open a stored audit.json."""
        try:
            stored = json.loads(Path(path).read_bytes())
            if stored["format"] > FORMAT:
                raise DataError(
                    f"{path} has format {stored['format']}; upgrade auditor to open it."
                )
            return Audit(validated(Record, stored))
        except OSError as error:
            raise DataError(f"Cannot read {path}: {error.strerror}.") from error
        except (ValueError, KeyError, TypeError, RecursionError, ConfigError) as error:
            raise DataError(f"{path} is not an audit.json that auditor wrote ({error}).") from error

    @property
    def passed(self) -> bool:
        return self.record.passed

    @property
    def status(self) -> Status:
        return self.record.status

    @property
    def cause(self) -> str | None:
        return self.record.cause

    @property
    def findings(self) -> list[Finding]:
        return self.record.findings

    @property
    def exit_status(self) -> int:
        return 0 if self.passed else 1 if self.record.decided else 2

    def to_dict(self) -> Json:
        """Exactly what audit.json holds."""
        return plain(self.record)

    def write(
        self, out: str | os.PathLike[str] | None = None, formats: Iterable[str] | None = None
    ) -> list[Path]:
        """Write the reports, by default where and as the config says."""
        from auditor.report import write

        settings = self.record.config["report"]
        return write(
            self.record, Path(out or settings["out"]), list(formats or settings["formats"])
        )

    def _repr_html_(self) -> str:
        """For notebooks: the report, in a frame that keeps its style from the page's."""
        from auditor.report.html import framed

        return framed(self.record)

    def freeze(self, path: str | os.PathLike[str]) -> Path:
        """Write the model to a JSON file, for `model.frozen` and `auditor predict`."""
        if isinstance(self._model, str):
            raise AuditError(self._model)
        return self._model.write(Path(path))

    def __repr__(self) -> str:
        return f"<Audit of {self.record.name}: {self.record.decision}>"
