"""The examples in the docs run as they stand, and the docs name everything that exists."""

import re
import shlex

import click
import pytest
from click.testing import CliRunner

from kpreason import Plugin
from kpreason.cli import main
from tests.support.graphs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, language)], ids=lambda page: page.name)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pages_with("console")
def test_commands_print_what_is_shown(page, clone):
    for step in re.split(r"^\$ kpreason ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        arguments, _, file = command.partition(" > ")
        result = CliRunner().invoke(main, shlex.split(arguments))
        assert result.exit_code == any(line.startswith("error:") for line in shown), (command, result.output)
        if file:
            (clone / file).write_bytes(result.stdout_bytes)
        for line in shown:
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
            assert any(re.search(pattern, " ".join(own.split())) for own in result.output.splitlines()), result.output


@pages_with("python")
def test_programs_run(page, clone, capsys):
    for program in blocks(page, "python"):
        exec(program, {})
        assert capsys.readouterr().out


@pages_with("sparql")
def test_queries_have_answers(page, reserve):
    assert all(len(reserve.query(query)) for query in blocks(page, "sparql"))


def test_every_command_option_and_method_is_documented():
    cli, python = ((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("cli.md", "python.md"))
    for name, command in main.commands.items():
        assert f"`{name} STORE" in cli
        for option in (option for option in command.params if isinstance(option, click.Option)):
            assert f"`{max(option.opts, key=len)}" in cli
    assert [name for name in dir(Plugin) if not name.startswith("_") and f"`{name}`" not in python] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
