"""`auditor schema`."""

import argparse
import json

from auditor.cli.audit import AddCommand


def register(add: AddCommand) -> None:
    schema = add("schema", help="print the JSON Schema of the config or of audit.json")
    schema.add_argument("kind", choices=["config", "audit"])
    schema.set_defaults(command=_schema)


def _schema(options: argparse.Namespace) -> int:
    from auditor.schemas import audit_schema, config_schema

    print(json.dumps(config_schema() if options.kind == "config" else audit_schema(), indent=2))
    return 0
