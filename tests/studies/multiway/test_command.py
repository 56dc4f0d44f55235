import json

from typer.testing import CliRunner

from chessworth.cli.main import build_app


def test_counts_as_json_and_as_text():
    app, command = build_app(), ["multiway", "8/6Q1/8/8/8/5K2/7k/8 w", "--depth", "4"]
    found = json.loads(CliRunner().invoke(app, [*command, "--no-symmetry", "--json"]).stdout)
    assert (found["vertices"], found["edges"]) == (1551, 3098)
    assert "1,289 vertices and 2,799 edges" in CliRunner().invoke(app, command).stdout
