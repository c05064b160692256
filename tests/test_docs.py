"""The examples in the docs run as they stand, and the docs name everything that exists."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import tomllib
from itertools import pairwise
from pathlib import Path

import click
import matplotlib
import pytest

from kpreason import Plugin
from kpreason.cli import main
from tests.cli.commands import run
from tests.support.graphs import RESERVE, ROOT, communities, loaded
from tests.support.processes import KPREASON

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, language)], ids=lambda page: page.name)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "data").mkdir()
    for file in RESERVE:
        shutil.copy(file, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def assert_shown(lines, output):
    """Spaces do not count, and "..." stands for anything."""
    for line in lines:
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
        assert any(re.search(pattern, " ".join(own.split())) for own in output.splitlines()), f"{line}\n\n{output}"


@pages_with("console")
def test_commands_print_what_is_shown(page, clone):
    for step in re.split(r"^\$ kpreason ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        arguments, _, file = command.partition(" > ")
        result = run(*shlex.split(arguments), code=any(line.startswith("error:") for line in shown))
        if file:
            (clone / file).write_bytes(result.stdout_bytes)
        assert_shown(shown, result.output)


def test_the_workflow_reports_what_a_pull_request_brings(clone):
    test_commands_print_what_is_shown(ROOT / "docs/pipelines.md", clone)
    shutil.rmtree("ci.store")
    shutil.copy("examples/pipeline/arrival.ttl", "data")
    commands = re.findall(r"run: kpreason (.*)", Path("examples/pipeline/workflow.yml").read_text(encoding="utf-8"))
    for command in commands:
        environment = {**os.environ, "GITHUB_STEP_SUMMARY": "summary.md"}
        subprocess.run(f"{shlex.join(map(str, KPREASON))} {command}", shell=True, check=True, env=environment)
    assert len(commands) == 3 and json.loads(Path("check.sarif").read_bytes())["runs"][0]["results"] == []
    report, new = Path("summary.md").read_text(encoding="utf-8").split("| individual |")
    assert "Predicted" in report and [row.split()[1] for row in new.strip().splitlines()[2:]] == ["ex:arrival"]


def test_the_readmes_first_run(clone):
    commands = re.findall(r"bin/kpreason ([^&\n]*)", blocks(PAGES[0], "sh")[0])
    words = [[own for word in command.split() for own in sorted(Path().glob(word)) or [word]] for command in commands]
    assert_shown(blocks(PAGES[0], "text")[0].splitlines(), "".join(run(*own).stdout for own in words))


def test_the_notebook_goes_to_a_data_frame_and_a_plot(monkeypatch):
    monkeypatch.chdir(ROOT / "examples")
    matplotlib.use("agg")
    names = {}
    for cell in json.loads(Path("reserve.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    names["plt"].close("all")
    assert list(names["known"]["known"]) == [18, 18, 19, 18]  # one otter is deduced
    assert len(names["axes"].collections[0].get_offsets()) == len(names["predicted"]) > 15


@pages_with("python")
def test_programs_run(page, clone, capsys):
    for program in blocks(page, "python"):
        exec(program, {})
        assert capsys.readouterr().out


@pages_with("sparql")
def test_queries_have_answers(page, reserve):
    for query in blocks(page, "sparql"):  # in a store that is current, nothing is provisional
        assert bool(len(reserve.query(query))) != ("kp:provisional" in query), query


def test_every_command_option_and_method_is_documented():
    cli, python = ((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("cli.md", "python.md"))
    for name, command in main.commands.items():
        assert f"`{name} {'TABLE' if name == 'fill' else 'STORE'}" in cli
        for option in (option for option in command.params if isinstance(option, click.Option)):
            assert f"`{max(option.opts, key=len)}" in cli
    assert [name for name in dir(Plugin) if not name.startswith("_") and f"`{name}`" not in python] == []


def test_the_python_reference_is_current():
    made = runpy.run_path(str(ROOT / "docs/make_api.py"))["page"]()
    assert made == (ROOT / "docs/api.md").read_text(encoding="utf-8"), "run: python docs/make_api.py"
    assert [name for name in dir(Plugin) if not name.startswith("_") and f"\n{name}(" not in made] == []


def test_the_glossary_has_each_measure_that_evaluate_prints():
    plugin = loaded(communities(30, typed=1)[0])
    lines = str(plugin.evaluate(["hmrw"], folds=2)).splitlines()
    heads = [line for line, rule in pairwise(lines) if "--  --" in rule]
    measures = {name.removesuffix(" at 0.5") for head in heads for name in re.split(r"\s\s+", head.strip())[1:]}
    glossary = (ROOT / "docs/glossary.md").read_text(encoding="utf-8").partition("## Measures")[2]
    assert "AUC-PR" in measures and [name for name in measures if name not in glossary] == []


def test_each_package_that_users_install_has_its_licence_stated():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = (own for name, own in project["optional-dependencies"].items() if name not in ("test", "dev", "bench"))
    names = [re.match(r"[\w-]+", own)[0] for group in (project["dependencies"], *extras) for own in group]
    assert [name for name in names if name not in (ROOT / "docs/licences.md").read_text(encoding="utf-8")] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text(encoding="utf-8")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
