"""`auditor rules`."""

import argparse
import textwrap

from auditor.cli.audit import AddCommand
from auditor.errors import ConfigError
from auditor.text import nearest


def register(add: AddCommand) -> None:
    rules = add("rules", help="list the rules, or explain one")
    rules.add_argument("rule", nargs="?")
    rules.add_argument("--markdown", action="store_true", help="explain all of them, as Markdown")
    rules.add_argument("--yaml", action="store_true", help="print every default, as a config")
    rules.set_defaults(command=_rules)


def _rules(options: argparse.Namespace) -> int:
    from auditor.rules.registry import explanation, installed

    kinds = installed()
    if options.rule and options.rule not in kinds:
        raise ConfigError(f"There is no rule '{options.rule}'. {nearest(options.rule, kinds)}")
    if options.markdown:
        print(manual())
    elif options.yaml:
        print(defaults())
    elif options.rule:
        print(_explained(options.rule))
    else:
        width = max(map(len, kinds))
        for name, kind in kinds.items():
            print(f"{name:{width}}  {explanation(name, kind)['assumes']}")
    return 0


def _parts(name: str) -> tuple[str, list[tuple[str, str]], list[tuple[str, str, str]]]:
    import json

    from auditor.rules.registry import explanation, installed, options_of

    words = explanation(name, installed()[name])
    heads = {"assumes": "Assumes", "matters": "Why", "method": "How", "advice": "What to do"}
    sections = [(head, words[key]) for key, head in heads.items() if words[key]]
    options = [(o, json.dumps(v, default=str), why) for o, v, why in options_of(installed()[name])]
    return words["title"], sections, options


def _explained(name: str) -> str:
    title, sections, options = _parts(name)
    lines = [f"{name}: {title}", *(textwrap.fill(f"{head}: {text}", 96) for head, text in sections)]
    lines += [f"Options, under rules.{name}:"] * bool(options)
    for option, default, why in options:
        lines[-1] += f"\n  {option}: {default}\n" + textwrap.indent(textwrap.fill(why, 90), " " * 6)
    return "\n\n".join(lines)


def manual() -> str:
    """The text of docs/rules.md. An option that several rules share is described once."""
    from auditor.rules.registry import installed

    lines = [
        "# Rules",
        "",
        "`auditor rules --markdown` writes this page; `auditor rules RULE` shows one rule.",
    ]
    described: dict[tuple[str, str, str], str] = {}
    for name in installed():
        title, sections, options = _parts(name)
        lines += ["", f"## {name}", "", f"*{title}*"]
        for head, text in sections:
            lines += ["", textwrap.fill(f"**{head}.** {text}", 100)]
        lines += ["", "| Option | Default | Reason |", "|---|---|---|"] * bool(options)
        for option in options:
            first = described.setdefault(option, name)
            why = option[2] if first == name else f"As in [{first}](#{first})."
            lines.append(f"| `{option[0]}` | `{option[1]}` | {why} |")
    return "\n".join(lines)


def defaults() -> str:
    """The text of configs/default.yaml. Only the gate and the rules are set, as a policy needs."""
    import json

    from auditor.config import Config
    from auditor.rules.registry import installed

    def comment(text: str, indent: str) -> list[str]:
        return textwrap.wrap(
            text, 100, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# "
        )

    lines = [
        "# Every default, as `auditor rules --yaml` writes it. Use it with `extends: default`."
    ]
    for section in ("data", "model", "remedies", "report", "gate"):
        config, mark = getattr(Config(), section), "" if section == "gate" else "# "
        lines += ["", f"{mark}{section}:"]
        for key, value in config.model_dump(mode="json", by_alias=True).items():
            field = type(config).model_fields.get(key)
            lines.append(f"{mark}  {key}: {json.dumps(value)}  # {field and field.description}")
    lines += ["", "rules:"]
    seen = set()
    for name in installed():
        _, sections, options = _parts(name)
        lines += [
            *comment(sections[0][1] if sections else "", "  "),
            f"  {name}:" + " true" * (not options),
        ]
        for option in options:
            lines += [] if option in seen else comment(option[2], "    ")
            lines.append(f"    {option[0]}: {option[1]}")
            seen.add(option)
    return "\n".join(lines)
