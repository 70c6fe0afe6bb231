import json

from typer.testing import CliRunner

from thinc_endian_safe.cli import app


def endian_safe(*arguments, expect=0):
    """Run the command in this process, and return what it printed."""
    runner = CliRunner()
    runner.mix_stderr = "--json" not in arguments  # Click 8.1 would add the errors to stdout.
    result = runner.invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == expect, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output
