"""The files that the `report` keys name, read into the Record so that it renders alone."""

import base64
import io
from importlib.resources import files
from pathlib import Path

from auditor.config.report import Report
from auditor.errors import ConfigError
from auditor.results import Assets
from auditor.text import nearest

MAX_LOGO_BYTES = 20_000_000
MAX_TEXT_BYTES = 300_000  # of an SVG logo or a template, which are stored as they are
LOGO_PIXELS = (900, 240)


def assets_of(report: Report) -> Assets:
    return Assets(
        _logo(Path(report.brand.logo)) if report.brand.logo else "",
        _templates(Path(report.templates)) if report.templates else {},
    )


def check_comments(report: Report, rules: list[str]) -> None:
    for name in (name for name in report.comments if name not in rules):
        message = f"report.comments has no rule '{name}'. {nearest(name, rules)}"
        raise ConfigError(message, f"report.comments.{name}")


def _read(path: Path, key: str, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise ConfigError(f"{key}: cannot read {path}: {error.strerror}.", key) from error
    if len(content) > most:
        raise ConfigError(f"{key}: {path} may have {most:,} bytes at most.", key)
    return content


def _logo(path: Path) -> str:
    from xml.etree import ElementTree

    from PIL import Image, ImageOps

    key, vector = "report.brand.logo", path.suffix.lower() == ".svg"
    content = _read(path, key, MAX_TEXT_BYTES if vector else MAX_LOGO_BYTES)
    try:
        if vector:
            ElementTree.fromstring(content)
        else:
            # A small RGB copy keeps the files light, and PDF/A refuses CMYK.
            image = ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGBA")
            image.thumbnail(LOGO_PIXELS)
            image.save(copy := io.BytesIO(), "PNG", icc_profile=None)
            content = copy.getvalue()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise ConfigError(f"{key}: {path} is not a PNG, JPEG or SVG image.", key) from error
    return (
        f"data:image/{'svg+xml' if vector else 'png'};base64,{base64.b64encode(content).decode()}"
    )


def _templates(folder: Path) -> dict[str, str]:
    key = "report.templates"
    stock = sorted(f.name for f in files("auditor.templates").iterdir() if _is_block(f.name))
    paths = sorted(path for path in folder.glob("*") if _is_block(path.name))
    if not paths:
        raise ConfigError(f"{key}: {folder} is not a folder of .html or .css blocks.", key)
    for path in (path for path in paths if path.name not in stock):
        raise ConfigError(f"{key}: there is no block {path.name}. {nearest(path.name, stock)}", key)
    try:
        return {path.name: _read(path, key, MAX_TEXT_BYTES).decode("utf-8-sig") for path in paths}
    except UnicodeDecodeError as error:
        raise ConfigError(f"{key}: save the blocks in {folder} as UTF-8.", key) from error


def _is_block(name: str) -> bool:
    return name.endswith((".html", ".css")) and not name.startswith(".")
