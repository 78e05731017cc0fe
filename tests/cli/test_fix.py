from simulated import table, white

from auditor.cli import main


def test_fix_keeps_comments_and_paths_and_never_overwrites(tmp_path, capsys):
    table(400, rest=lambda rng, d: white(rng, d) + d.x3**2).to_csv(
        tmp_path / "data.csv", index=False
    )
    config, new = tmp_path / "audit.yaml", tmp_path / "fixed" / "audit.yaml"
    text = "# Ours\ndata:\n  path: data.csv  # monthly\nmodel:\n  formula: y ~ x1 + x2 + x3\n"
    config.write_text(text)
    assert main(["fix", str(config), "--out", str(new)]) == 0
    assert "+  formula: y ~ x1 + x2 + x3 + I(x3 ** 2)" in capsys.readouterr().out
    assert new.read_text().startswith("# Ours\ndata:\n  path: ../data.csv # monthly")
    assert main(["run", str(new), "--out", str(tmp_path / "out"), "--format", "json"]) == 0
    assert main(["fix", str(config), "--out", str(config)]) == 2
    assert config.read_text() == text
