"""The fonts that a chart's text needs, among those that the machine has."""

from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

BUNDLED = "DejaVu Sans"  # it comes with matplotlib, and has Latin, Greek and Cyrillic


def families_for(text: str) -> list[str]:
    """In order of preference; matplotlib takes each character from the first that has it."""
    families = [BUNDLED]
    bundled = font_manager.get_font(font_manager.findfont(BUNDLED))
    lacking = {c for c in map(ord, text) if c > 255 and not bundled.get_char_index(c)}
    for path in _installed() if lacking else ():
        try:
            font = FT2Font(path)
            if (
                covered := {c for c in lacking if font.get_char_index(c)}
                if font.scalable
                else set()
            ):
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                lacking -= covered
        except (OSError, RuntimeError, NotImplementedError):
            continue
        if not lacking:
            break
    return families


@cache
def _installed() -> list[str]:
    """Asked afresh, since matplotlib's own list misses fonts installed after its first run."""

    def rank(path: str) -> tuple[bool, bool, str]:
        return "regular" not in path.lower(), "sans" not in path.lower(), path

    return sorted(font_manager.findSystemFonts(), key=rank)
