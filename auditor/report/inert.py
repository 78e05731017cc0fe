"""Users' text, made harmless to the CI servers that read our output for commands."""

import re

# GitHub's ##[x], Azure's ##vso[x] and TeamCity's ##teamcity[x] work anywhere in a line, as does
# the [[ATTACHMENT|x]] of Jenkins and GitLab; GitHub's ::x:: works only at the start of one.
_COMMAND = re.compile(r"(#(?=#\w*\[)|\[(?=\[ATTACHMENT)|^\s*:(?=:))", re.IGNORECASE)


def inert(text: str) -> str:
    """One printable line that is no command."""
    printable = "".join(c if c.isprintable() else " " for c in text)
    return _COMMAND.sub(r"\1 ", printable)
