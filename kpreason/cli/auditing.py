"""The commands that look at the predictions as a whole."""

from __future__ import annotations

from textwrap import indent
from typing import TYPE_CHECKING

import click

from kpreason.cli.curating import as_json, echo_predictions, short
from kpreason.cli.options import on_store, output_format
from kpreason.model.tables import count, described, printable, some

if TYPE_CHECKING:
    from kpreason.plugin import Plugin


@click.command()
@on_store
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="At most so many.")
@output_format("text", "csv", "json", default="text")
def ask(plugin: Plugin, limit: int, format: str) -> None:
    """List the questions whose answers would settle most.

    Answer with accept, reject or correct. The next run moves the predictions of all that an answer stands for.

    \b
    Examples:
      kpreason ask my.store
      kpreason ask my.store --format csv > questions.csv
    """
    found = plugin.ask(limit=limit)
    if format != "text":
        click.echo(as_json(found) if format == "json" else plugin.sheet(found).encode(), nl=format == "json")
        return
    for number, one in enumerate(found, 1):
        x, property, *guess = short(plugin, [one.individual, one.property, *filter(None, [one.cls])])
        who, what = described(x, one.individual_label), "".join(described(cls, one.class_label) for cls in guess)
        question = f"Does {who} have {property} {what}?" if guess else f"What {property} does {who} have?"
        standing = f"Confidence {one.confidence:.3f}" if guess else "No guess"
        click.echo(printable(f"{number}. {question} {standing}; it stands for {one.stands_for:,}."))
        click.echo(printable(f"   Why: {one.reason}."))
    if not found:
        click.echo("There is nothing to ask.")


@click.command()
@on_store
@click.option("--draw", type=click.IntRange(1), metavar="N", help="Print a random sample of N undecided predictions.")
@output_format("table", "csv", "json")
def audit(plugin: Plugin, draw: int | None, format: str) -> None:
    """Measure the precision of the predictions on a random sample.

    Later runs recalibrate on the sample's verdicts.

    \b
    Example:
      kpreason audit my.store --draw 50 --format csv > sample.csv
      kpreason accept my.store --csv sample.csv     # with the verdict column filled in
      kpreason audit my.store
    """
    if draw:
        echo_predictions(plugin, plugin.draw(draw), format)
    elif format == "csv":
        raise click.UsageError("--format csv is for the sheet of --draw N.")
    else:
        click.echo(as_json(plugin.audit()) if format == "json" else plugin.audit())


@click.command()
@on_store
@output_format("text", "json", default="text")
def gaps(plugin: Plugin, format: str) -> None:
    """List groups of similar individuals that fit no known class.

    \b
    Example:
      kpreason gaps my.store
    """
    found = plugin.gaps()
    if format == "json":
        click.echo(as_json(found))
        return
    for gap in found:
        property, parent, *members = short(plugin, [gap.property, gap.parent, *gap.members])
        by = "" if property == "rdf:type" else f", with no fitting {property}"
        click.echo(printable(f"{count(len(members), 'individual')} of {parent}{by}: {some(members)}"))
        click.echo(indent("\n".join(map(printable, gap.evidence)), "  "))
    if not found:
        click.echo("Found no group that lacks a class.")


COMMANDS = [ask, audit, gaps]
