"""The commands of the curator's loop: see, understand, decide."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from kpreason.cli import options
from kpreason.cli.options import CONFIDENCE, given, on_store, output_format
from kpreason.model.settings import ORDERS
from kpreason.model.tables import described, markdown, table

if TYPE_CHECKING:
    from kpreason.curation.listing import Prediction
    from kpreason.plugin import Plugin


def as_json(value: Any) -> str:
    def plain(record: Any) -> dict[str, Any]:
        return {"class" if name == "cls" else name: field for name, field in asdict(record).items()}

    return json.dumps(value, default=plain, indent=2, ensure_ascii=False)


def short(plugin: Plugin, iris: Sequence[str]) -> list[str]:
    from kpreason.model.terms import abbreviate, as_term

    prefixes = plugin.connection.snapshot.prefixes
    return [abbreviate(as_term(iri), prefixes) if ":" in iri else iri for iri in iris]


@click.command()
@on_store
@click.argument("individual")
@click.argument("cls", metavar="CLASS")
@options.property
@output_format("text", "json", default="text")
def explain(plugin: Plugin, individual: str, cls: str, property: str | None, format: str) -> None:
    """Say why a type holds, is predicted, or is not.

    \b
    Example:
      kpreason explain my.store ex:ada ex:Logician
    """
    explanation = plugin.explain(individual, cls, property=property)
    click.echo(as_json(explanation) if format == "json" else explanation)


@click.command()
@on_store
@options.classes
@click.option("--property", metavar="P", help="Only this property.")
@click.option("--individual", "individuals", multiple=True, metavar="IRI", help="Only this individual. Repeatable.")
@click.option("--min-confidence", type=CONFIDENCE, metavar="P", help="Only from this confidence on.")
@click.option("--max-confidence", type=CONFIDENCE, metavar="P", help="Only up to this confidence.")
@click.option("--all", "all_classes", is_flag=True, help="Superclasses too, not only the most specific class.")
@click.option("--order", type=click.Choice(ORDERS), help="ask: first those that `ask` asks about.")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="At most so many.")
@click.option("--new", is_flag=True, help="Only those that the run before did not have.")
@click.option("--since", type=click.Path(), metavar="FILE", help="Only those that this earlier sheet or export lacks.")
@output_format("table", "csv", "json", "markdown")
def predictions(plugin: Plugin, format: str, **chosen: Any) -> None:
    """List the predicted types.

    \b
    Examples:
      kpreason predictions my.store --min-confidence 0.9
      kpreason predictions my.store --order ask --limit 50 --format csv > review.csv
    """
    echo_predictions(plugin, plugin.predictions(**given(chosen)), format)


def echo_predictions(plugin: Plugin, found: Sequence[Prediction], format: str) -> None:
    if format == "csv":
        click.echo(plugin.sheet(found).encode(), nl=False)
    elif format == "json":
        click.echo(as_json(found))
    else:
        names = (short(plugin, [getattr(p, part) for p in found]) for part in ("individual", "cls", "property"))
        rows = [
            (x, p.individual_label, described(c, p.class_label), f"{p.confidence:.3f}", property)
            for p, x, c, property in zip(found, *names, strict=True)
        ]
        header = ("individual", "label", "class", "confidence", "property")
        click.echo(markdown([(header, rows)]) if format == "markdown" else table(header, rows))


def _verdict_command(name: str, bound: str, reach: str, summary: str) -> click.Command:
    @click.command(name, help=summary)
    @on_store
    @click.argument("individual", required=False)
    @click.argument("cls", metavar="[CLASS]", required=False)
    @click.option(
        f"--{bound}", "threshold", type=CONFIDENCE, metavar="P", help=f"Every prediction {reach} this confidence."
    )
    @options.classes
    @options.property
    @click.option(
        "--csv",
        "sheet",
        type=click.Path(),
        metavar="FILE",
        help="From the CSV of `predictions`, by its verdict column.",
    )
    @click.option("--all", "all_rows", is_flag=True, help="Give this verdict to every row of a sheet without marks.")
    @click.option("--group", metavar="ID", help="Every member of this group of `groups`.")
    @click.option("--undo", is_flag=True, help="Take back the verdict on INDIVIDUAL CLASS.")
    def command(
        plugin: Plugin,
        individual: str | None,
        cls: str | None,
        threshold: float | None,
        classes: tuple[str, ...],
        property: str | None,
        sheet: str | None,
        all_rows: bool,
        group: str | None,
        undo: bool,
    ) -> None:
        ways = [individual is not None, threshold is not None, sheet is not None, group is not None]
        if (
            sum(ways) != 1
            or (individual is None) != (cls is None)
            or (all_rows and sheet is None)
            or (undo and not individual)
            or (classes and threshold is None)
        ):
            raise click.UsageError(
                f"Give INDIVIDUAL CLASS [--undo], or --group ID, or --{bound} P [--class IRI], or --csv FILE [--all]."
            )
        if sheet is not None:
            click.echo(plugin.decide_from_csv(sheet, accept=name == "accept", all_rows=all_rows, property=property))
        elif group is not None:
            look_alikes = plugin.group(group)
            click.echo(
                plugin.decide(**{name: [(x, look_alikes.property, look_alikes.cls) for x in look_alikes.members]})
            )
        elif individual and cls:
            click.echo(getattr(plugin, "undo" if undo else name)(individual, cls, property=property))
        else:
            limit: dict[str, Any] = {bound.replace("-", "_"): threshold}
            found = plugin.predictions(classes=classes, all_classes=name == "reject", property=property, **limit)
            click.echo(plugin.decide(**{name: [(p.individual, p.property, p.cls) for p in found]}))

    return command


accept = _verdict_command(
    "accept",
    "min-confidence",
    "from",
    """Record that a type is true. It becomes a fact and a label.

    \b
    Examples:
      kpreason accept my.store ex:ada ex:Logician
      kpreason accept my.store --min-confidence 0.98 --class ex:Logician
      kpreason accept my.store ex:notes '"engines"' --property ex:keyword
      kpreason accept my.store --csv review.csv
    """,
)
reject = _verdict_command(
    "reject",
    "max-confidence",
    "up to",
    """Record that a type is false. It is never predicted again.

    \b
    Examples:
      kpreason reject my.store ex:ada ex:Poet
      kpreason reject my.store ex:ada ex:Poet --undo
    """,
)


@click.command()
@on_store
@options.classes
@click.option("--min-confidence", type=CONFIDENCE, metavar="P", help="How sure the model must be. [default: 0.8]")
@output_format("table", "json")
def suspects(plugin: Plugin, format: str, **chosen: Any) -> None:
    """List asserted types that the model confidently disputes.

    Keep one with accept, override it with remove, or replace it with correct.

    \b
    Example:
      kpreason suspects my.store --min-confidence 0.9
    """
    found = plugin.suspects(**given(chosen))
    rows, classes = [], sorted({cls for s in found for cls in (s.asserted, s.instead)})
    shown = dict(zip(classes, map(described, short(plugin, classes), plugin.names(classes)), strict=True))
    for s in found:
        individual, property = short(plugin, [s.individual, s.property])
        rivals = shown[s.asserted], f"{s.confidence:.3f}", shown[s.instead], f"{s.instead_confidence:.3f}"
        rows.append((individual, s.label, *rivals, property))
    header = ("individual", "label", "asserted", "confidence", "looks like", "confidence", "property")
    click.echo(as_json(found) if format == "json" else table(header, rows))


COMMANDS = [explain, predictions, accept, reject, suspects]
