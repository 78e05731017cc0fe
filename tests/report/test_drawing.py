import base64
import io
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from auditor.charts import Plot, bars
from auditor.charts.shapes import Axis
from auditor.report.drawing import easel
from auditor.report.figures import span
from auditor.report.ticks import ticks_of


def pixels(plot):
    with easel() as pictures:
        [picture] = pictures.draw(plot.chart("", "", ""), 0.5).panels
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(picture.uri.partition(",")[2]))))


def has_font(language):
    command = ["fc-list", f":lang={language}"]
    return bool(shutil.which("fc-list") and subprocess.check_output(command))


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("fr", "é", "è"),
        ("el", "α", "β"),
        ("ru", "Ц", "Ж"),
        ("zh-cn", "价", "格"),
        ("ko", "가", "격"),
    ],
)
def test_letters_of_other_scripts_are_not_drawn_as_the_same_empty_box(language, one, other):
    if language in ("zh-cn", "ko") and not has_font(language):
        pytest.skip("needs a font for it")
    assert not np.array_equal(pixels(Plot(one)), pixels(Plot(other)))


def test_dollar_signs_are_not_mathematics():
    assert not np.array_equal(pixels(Plot(r"$\frac{a$")), pixels(Plot("")))


def test_long_names_stay_inside_the_picture():
    name = "the average of a very long name, as a survey tool might export it, for the year "
    image = pixels(bars({name + "2023": 1.0, name + "2024": -2.0}, name))
    assert (image[:, [0, -1]] == 255).all()
    assert (image[[0, -1]] == 255).all()


@pytest.mark.parametrize(
    ("axis", "texts"),
    [
        (Axis("", -1.1, 2.3), ["−1", "0", "1", "2"]),
        (Axis("", 0.9901, 1.004), ["0.995", "1.000"]),
        (Axis("", 1948, 2001), ["1950", "1960", "1970", "1980", "1990", "2000"]),
        (Axis("", -5e3, 8.1e4), ["0", "20k", "40k", "60k", "80k"]),
        (Axis("", -0.35, 0.75, "log"), ["0.5", "1", "2", "5"]),
        (Axis("", 19700, 19900, "date"), ["2024-01", "2024-03", "2024-05"]),
    ],
)
def test_ticks(axis, texts):
    assert ticks_of(axis, 5)[1] == texts


def test_a_narrow_interval_keeps_its_ends_apart():
    assert span(49.9312, 49.9487) == "49.931 to 49.949"
    assert span(-1.3214, 0.846) == "−1.32 to 0.846"
