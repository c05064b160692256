"""Arguments and options that several commands share."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

import click

from kpreason.model.settings import KERNELS, METHODS, PARAMETERS, REASONERS

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]
CONFIDENCE = click.FloatRange(0, 1)
update_url = click.option(
    "--update-url",
    metavar="URL",
    envvar="KPREASON_UPDATE_URL",
    help="Where an endpoint takes updates, if not at STORE.",
)


def together(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), function)


def on_store(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds STORE, and calls the command with a `Plugin` on it."""

    @click.argument("store", type=click.Path(readable=False))
    @update_url
    @functools.wraps(function)
    def attached(store: str, update_url: str | None, scheduler: str | None = None, **options: Any) -> Any:
        from kpreason.plugin import Plugin

        return function(Plugin(store, update_url=update_url, scheduler=scheduler), **options)

    return attached


def sparql_text(text: str) -> str:
    """The text itself, the content of the file that it names, or standard input for "-"."""
    from kpreason.store.disk import read_text

    names_file = text == "-" or (text.lower().endswith((".rq", ".ru", ".sparql")) and "{" not in text)
    return (
        read_text(Path(text)) if names_file or os.path.isfile(text) else text  # noqa: PTH113 (it takes any text)
    )


def _assignments(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, float]:
    try:
        return {name: float(number) for name, number in (value.rsplit("=", 1) for value in values)}
    except ValueError:
        raise click.BadParameter("write it as NAME=NUMBER") from None


def _queries(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [sparql_text(value) for value in values]


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Without the options that the user left out, so that defaults are stated once, in the settings."""
    return {name: value for name, value in options.items() if value not in (None, (), [], {})}


def echo_report(report: Any, format: str) -> None:
    if format in ("json", "sarif"):
        plain = getattr(report, f"as_{format}", lambda: asdict(report))()
        click.echo(json.dumps(plain, indent=2, ensure_ascii=False))
    else:
        click.echo(report.as_markdown() + "\n" if format == "markdown" else report)


def output_format(*choices: str, default: str | None = "table") -> Decorator:
    return click.option(
        "--format", type=click.Choice(choices), default=default, show_default=True, help="How to print the result."
    )


report_format = output_format("text", "json", "markdown", default="text")
classes = click.option("--class", "classes", multiple=True, metavar="IRI", help="Only this class. Repeatable.")
property = click.option(
    "--property", metavar="P", help="The property that is meant, where the rest does not settle it."
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Solve on the Dask cluster with this scheduler.")
tables = together(
    click.option("--base", metavar="IRI", help="A table's rows and columns are named by this IRI and their own names."),
    click.option("--id", metavar="COLUMN", help="The column that tells a table's rows apart. [default: id]"),
)
loading = together(
    tables,
    click.option("--graph", metavar="IRI", help="The named graph for triples that have none."),
    click.option("--skip-bad", is_flag=True, help="Skip what cannot be parsed, and report each part skipped."),
    click.option("--replace", is_flag=True, help="Each file's triples take the place of what it held before."),
)
defaults = click.option("--defaults", is_flag=True, help="Forget the last run's settings.")
reasoning = together(
    click.option(
        "--reasoner", type=click.Choice(REASONERS), help="The default is owl2rl; hermit and pellet need Java."
    ),
    click.option("--rules", multiple=True, type=click.Path(), metavar="FILE.n3", help="Your own N3 rules. Repeatable."),
    click.option(
        "--budget",
        type=click.IntRange(1),
        metavar="TRIPLES",
        help="Refuse to deduce more. [default: 3 million + 10 for each asserted]",
    ),
    click.option(
        "--max-aliases",
        type=click.IntRange(1),
        metavar="N",
        help="Refuse to make more names one individual. [default: 500]",
    ),
    click.option(
        "--timeout",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="For hermit and pellet. [default: 600]",
    ),
)
among = click.option(
    "--among",
    metavar="TEXT|FILE.rq",
    callback=lambda context, option, text: text and sparql_text(text),
    help="Only those whom this SELECT returns get predictions.",
)
modelling = together(
    classes,
    click.option("--property", metavar="P", help="Complete ?x P ?class, and not rdf:type."),
    click.option("--hierarchy", metavar="H", help="Whoever has ?narrow has ?broad too, where ?narrow H ?broad."),
    click.option(
        "--embeddings", metavar="MODEL", help="Read text with this sentence model: a folder, or a Hugging Face name."
    ),
    click.option(
        "--min-confidence", type=CONFIDENCE, metavar="P", help="Predict from this confidence on. [default: 0.5]"
    ),
    click.option("--ignore", multiple=True, metavar="PROPERTY", help="Do not use it as evidence. Repeatable."),
    click.option(
        "--kernel",
        "kernels",
        multiple=True,
        type=click.Choice(KERNELS),
        help="For rg, mrw, consistency and svm; further evidence for hmrw and auto.",
    ),
    click.option(
        "--pairs",
        multiple=True,
        metavar="TEXT|FILE.rq",
        callback=_queries,
        help="A SELECT of similar pairs, as a further relation.",
    ),
    click.option(
        "--weight",
        "weights",
        multiple=True,
        metavar="RELATION=W",
        callback=_assignments,
        help="For hmrw: use these relations alone, with these weights.",
    ),
    click.option(
        "--param",
        "parameters",
        multiple=True,
        metavar="NAME=X",
        callback=_assignments,
        help=f"Fix one of: {', '.join(PARAMETERS)}.",
    ),
    scheduler,
)
predicting = together(
    click.option("--method", type=click.Choice(METHODS), help="The default is auto."),
    modelling,
    among,
    click.option(
        "--exclude-class",
        "exclude_classes",
        multiple=True,
        metavar="IRI",
        help="Never publish it, or what is below it. Repeatable.",
    ),
    click.option("--top", type=click.IntRange(1), metavar="K", help="At most so many most specific classes for each."),
    click.option(
        "--label-property",
        "label_properties",
        multiple=True,
        metavar="P",
        help="One more property that names things for people. Repeatable.",
    ),
    click.option(
        "--target-precision",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        metavar="P",
        help="Choose the threshold from which the predictions are this precise.",
    ),
    click.option("--dry-run", is_flag=True, help="Report, but write nothing."),
)
