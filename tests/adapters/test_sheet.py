import pytest

from auditor.adapters.names import spelling
from auditor.adapters.sheet import read_sheet


@pytest.mark.parametrize(
    ("text", "se"),
    [
        ('"","x"\n"(Intercept)",1.5\n"gb",2.5\n', None),
        ("Variable,ClassVal0,DF,Estimate,StdErr\nIntercept,,1,1.5,0.1\ng,b,1,2.5,0.2\n", 0.2),
        (
            "            Estimate Std. Error t value Pr(>|t|)    \n"
            "(Intercept) 1.5 0.1 15.0  < 2e-16 ***\ngb 2.5 0.2 12.5  < 2e-16 ***\n",
            0.2,
        ),
    ],
)
def test_tables_as_r_and_sas_print_them(tmp_path, text, se):
    (path := tmp_path / "sheet.txt").write_text(text)
    _, level = read_sheet(str(path))
    assert (spelling(level.term), level.value) == (spelling("g[T.b]"), 2.5)
    assert (level.se and level.se.value) == se


def test_statas_levels():
    assert spelling("1.garage#2.floor") == spelling("C(floor)[T.2]:C(garage)[T.1]")
