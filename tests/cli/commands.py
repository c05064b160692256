"""The command line, in this process."""

from click.testing import CliRunner

from kpreason.cli import main


def run(*arguments, code=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == code, result.output
    return result
