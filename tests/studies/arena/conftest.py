import json

import pytest
from typer.testing import CliRunner

from chessworth.cli.main import build_app


@pytest.fixture
def ask():
    """Run a command that is given --json, and read its answer."""

    def run(*arguments):
        result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
        return json.loads(result.stdout)

    return run
