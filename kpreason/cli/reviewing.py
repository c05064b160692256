"""The commands that settle many types at once, correct them, and look back."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from kpreason.cli import options
from kpreason.cli.curating import as_json, short
from kpreason.cli.options import CONFIDENCE, given, on_store, output_format
from kpreason.model.tables import count, described, printable, some, table

if TYPE_CHECKING:
    from kpreason.curation.overview import Named, Profile
    from kpreason.plugin import Plugin

_limit = click.option(
    "--limit", type=click.IntRange(1), default=50, show_default=True, metavar="N", help="At most so many."
)


@click.command()
@on_store
@options.classes
@click.option("--min-confidence", type=CONFIDENCE, metavar="P", help="Only the members from this confidence on.")
@_limit
@output_format("text", "json", default="text")
def groups(plugin: Plugin, format: str, **chosen: Any) -> None:
    """List the predictions as groups of look-alikes, the largest first.

    \b
    Example:
      kpreason groups my.store
      kpreason accept my.store --group 3f9f656a1c07be
    """
    found = plugin.groups(**given(chosen))
    if format == "json":
        click.echo(as_json(found))
        return
    for group in found:
        property, cls = short(plugin, [group.property, group.cls])
        what = f"as {cls}" if property == "rdf:type" else f"with {property} {cls}"
        lines = [
            f"{group.id}  {count(len(group.members), 'individual')} {what}, confidence {group.confidence:.3f}",
            f"  least typical first: {some(short(plugin, group.members))}",
            *(f"  shared: {trait}" for trait in group.shared),
            *(f"  runner-up: {name}" for name in short(plugin, [group.runner_up]) if group.runner_up),
        ]
        click.echo("\n".join(map(printable, lines)))
    if not found:
        click.echo("There is no prediction to review.")


@click.command()
@on_store
@click.argument("individual", required=False)
@click.argument("cls", metavar="[CLASS]", required=False)
@click.option("--group", metavar="ID", help="Every member of this group of `groups`.")
@click.option("--to", metavar="CLASS", help="The right class.")
@click.option("--runner-up", is_flag=True, help="The right class is the model's second choice.")
@click.option("--none", is_flag=True, help="Neither the class nor the model's next three choices are right.")
@options.property
def correct(
    plugin: Plugin,
    individual: str | None,
    cls: str | None,
    group: str | None,
    to: str | None,
    property: str | None,
    **ways: bool,
) -> None:
    """Put the right class in place of a predicted or an asserted one.

    \b
    Examples:
      kpreason correct my.store ex:ada ex:Poet --to ex:Logician
      kpreason correct my.store --group 3f9f656a1c07be --runner-up
    """
    if (
        (individual is None) == (group is None)
        or (individual is None) != (cls is None)
        or sum(ways.values()) + bool(to) != 1
    ):
        raise click.UsageError("Give INDIVIDUAL CLASS or --group ID, and one of --to CLASS, --runner-up and --none.")
    individuals, wrong = ((found := plugin.group(group)).members, found.cls) if group else ([str(individual)], str(cls))
    property = found.property if group else property
    if ways["runner_up"] and not (to := next(iter(plugin.alternatives(individuals, wrong, property=property)), None)):
        raise click.ClickException(f"The model has no runner-up to {wrong}. Name the right class with --to.")
    report = plugin.correct(individuals, wrong, to, property=property)
    click.echo(f"{report} The class is {short(plugin, [to])[0]}." if to and ways["runner_up"] else report)


@click.command()
@on_store
@click.argument("individual")
@click.argument("cls", metavar="CLASS")
@click.option("--undo", is_flag=True, help="Take the removal back.")
@options.property
def remove(plugin: Plugin, individual: str, cls: str, undo: bool, property: str | None) -> None:
    """Record that an asserted type is false. That overrides its file.

    \b
    Example:
      kpreason remove my.store ex:ada ex:Poet
    """
    click.echo((plugin.undo if undo else plugin.remove)(individual, cls, property=property))


@click.command("name-gap")
@on_store
@click.argument("member")
@click.argument("name")
@options.property
def name_gap(plugin: Plugin, member: str, name: str, property: str | None) -> None:
    """Make the gap with this member a class: an existing one of that name, or else a new one.

    \b
    Example:
      kpreason name-gap my.store ex:ada "Computer scientist"
    """
    click.echo(plugin.name_gap(member, name, property=property))


@click.command()
@on_store
@_limit
@output_format("table", "json")
def history(plugin: Plugin, limit: int, format: str) -> None:
    """List the changes to the verdicts, the newest first.

    \b
    Example:
      kpreason history my.store
    """
    found = plugin.history(limit=limit)
    rows = [(str(a.number), a.time, a.state, f"{a.title}. {a.problem}" if a.problem else a.title) for a in found]
    click.echo(as_json(found) if format == "json" else table(("number", "time", "state", "action"), rows))


@click.command()
@on_store
@click.argument("number", type=click.IntRange(1), required=False)
def undo(plugin: Plugin, number: int | None) -> None:
    """Take back the last action of the history, or the one with this number.

    \b
    Example:
      kpreason undo my.store
    """
    click.echo(printable(f"Undid: {plugin.undo_action(number).title}."))


@click.command()
@on_store
@click.argument("text")
@click.option("--classes", is_flag=True, help="Find classes, not individuals.")
@_limit
@output_format("table", "json")
def find(plugin: Plugin, text: str, classes: bool, limit: int, format: str) -> None:
    """Find individuals by words of their name.

    \b
    Example:
      kpreason find my.store "ada love"
    """
    found = plugin.find(text, classes=classes, limit=limit)
    rows = list(zip(short(plugin, [match.iri for match in found]), (match.name for match in found), strict=True))
    click.echo(as_json(found) if format == "json" else table(("class" if classes else "individual", "name"), rows))


@click.command()
@on_store
@click.argument("individual")
@_limit
@output_format("text", "json", default="text")
def show(plugin: Plugin, individual: str, limit: int, format: str) -> None:
    """Show an individual's types, facts and nearest examples.

    \b
    Example:
      kpreason show my.store ex:ada
    """
    found = plugin.describe(individual, most_facts=limit)
    click.echo(as_json(found) if format == "json" else "\n".join(map(printable, _profile_lines(plugin, found))))


def _profile_lines(plugin: Plugin, profile: Profile) -> Iterator[str]:
    def text(one: Named) -> str:
        if not one.iri:
            return f'"{one.name}"' + (one.language and f"@{one.language}")
        return described(short(plugin, [one.iri])[0], one.name) + "".join(f", a {cls}" for cls in one.classes[:1])

    yield text(profile.individual)
    yield "Types:"
    for one in profile.types:
        property = f"{short(plugin, [one.property.iri])[0]} ".removeprefix("rdf:type ")
        confidence = f" {one.confidence:g}" if one.confidence else ""
        yield f"  {property}{text(one.cls)}: {one.status}{confidence}. {one.reason}"
    yield "Facts:"
    for fact in profile.facts:
        link = short(plugin, [fact.property.iri])[0]
        yield f"  {f'is {link} of' if fact.backward else link} {text(fact.value)}"
    if profile.total_facts > len(profile.facts):
        yield f"  and {profile.total_facts - len(profile.facts):,} more"
    if profile.examples:
        yield "Nearest examples:"
        yield from (f"  {example.likeness:.2f}  {text(example.individual)}" for example in profile.examples)


COMMANDS = [groups, correct, remove, name_gap, history, undo, find, show]
