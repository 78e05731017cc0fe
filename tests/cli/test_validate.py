import pytest
from gating import command, saved, waiver


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ({"formula": "y ~ aa"}, "no column 'aa'"),
        ({"data": {"segments": ["region"]}}, "no column 'region'"),
        ({"data": {"path": "absent.csv"}}, "absent.csv"),
        ({"formula": "y ~ lag(a)"}, "Set data.time"),
        ({"rules": {"linearity": {"wran": 1}}}, "Did you mean 'warn'"),
        ({"rules": {"linearity": False}, "gate": {"require": ["linearity"]}}, "turned off"),
    ],
)
def test_each_config_is_checked_and_none_is_fitted(tmp_path, monkeypatch, capsys, keys, says):
    monkeypatch.setattr("auditor.assess.fitted", None)
    bad, good = saved(tmp_path / "bad.yaml", **keys), saved(tmp_path / "good.yaml")
    assert command("validate", bad, good) == 2
    out, err = capsys.readouterr()
    assert says in err
    assert "bad.yaml" in err
    assert out == f"Valid  {good}\n"


def test_it_points_out_an_expired_waiver(tmp_path, capsys):
    assert command("validate", saved(tmp_path / "m.yaml", gate={"waivers": [waiver(-1)]})) == 0
    assert "expired on" in capsys.readouterr().out
