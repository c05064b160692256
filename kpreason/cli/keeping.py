"""The commands that keep a store current and in order."""

from __future__ import annotations

import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kpreason.cli import options
from kpreason.cli.options import CONFIDENCE, given, on_store, output_format
from kpreason.model.settings import EXPORT_FORMATS, EXPORT_PARTS
from kpreason.model.tables import count

if TYPE_CHECKING:
    from kpreason.plugin import Plugin
    from kpreason.runs.reports import Report

_sources = options.together(
    click.argument("files", nargs=-1, type=click.Path(readable=False), metavar="[FILE|DIR]..."), options.tables
)


def _announce(report: Report) -> None:
    click.echo(
        f"Current: {report.reasoning.inferred:,} inferred, {report.predicting.predictions:,} predicted.", err=True
    )


@click.command()
@on_store
@_sources
@options.scheduler
def watch(plugin: Plugin, files: tuple[str, ...], **chosen: Any) -> None:
    """Keep the derived graphs current as files and the store change.

    It uses the settings of the last run, and leaves the store free for others while idle.

    \b
    Example:
      kpreason watch my.store ontology.owl data/
    """
    ending = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: ending.set())
    with plugin.watch(*files, on_change=_announce, **chosen):
        click.echo(f"Watching {plugin.connection.snapshot.place.name}. Stop with Ctrl-C.", err=True)
        while not ending.wait(0.25):  # a signal that lands on another thread does not end the wait
            pass


@click.command()
@on_store
@_sources
@click.option("--port", type=click.IntRange(0, 65535), default=7878, show_default=True, help="0 takes any free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other than loopback needs a token.")
@click.option(
    "--token", envvar="KPREASON_TOKEN", show_envvar=True, help="Clients send it as a bearer token, or as a password."
)
@click.option(
    "--allow-host",
    "allowed_hosts",
    multiple=True,
    metavar="NAME",
    help="A further name that clients may call the server by.",
)
@click.option(
    "--allow-origin",
    "allowed_origins",
    multiple=True,
    metavar="ORIGIN",
    help="Let web pages of this origin, such as YASGUI's, query and update.",
)
@click.option(
    "--query-timeout",
    type=click.FloatRange(0, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="End a query after this long.",
)
@options.scheduler
def serve(plugin: Plugin, files: tuple[str, ...], **chosen: Any) -> None:
    """Watch, and serve SPARQL at /sparql and the review page at /.

    \b
    Example:
      kpreason serve my.store data/ --port 8000
    """
    from kpreason.server.main import serve as run

    run(plugin, *files, on_change=_announce, **given(chosen))


@click.command()
@on_store
@output_format("text", "json", default="text")
def status(plugin: Plugin, format: str) -> None:
    """Show counts, the last run, and whether the results are stale.

    \b
    Example:
      kpreason status my.store --format json
    """
    options.echo_report(plugin.status(), format)


@click.command()
@on_store
@click.option("--part", "parts", multiple=True, type=click.Choice(EXPORT_PARTS), help="Only this. Repeatable.")
@click.option("--min-confidence", type=CONFIDENCE, metavar="P", help="Only predictions from this confidence on.")
@click.option("--reify/--no-reify", default=True, help="Write each prediction's confidence. [default: reify]")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A file, which may end in .gz.")
@click.option("--format", type=click.Choice(EXPORT_FORMATS), help="By the file's extension, or else trig.")
@click.option(
    "--into", type=click.Path(dir_okay=False), help="Append the accepted triples that this Turtle file lacks."
)
def export(plugin: Plugin, output: Path | None, into: str | None, format: str | None, **chosen: Any) -> None:
    """Write the store, or parts of it, as RDF.

    TriG and N-Quads hold the whole store. A format without graphs gets guesses only by --part predicted.

    \b
    Examples:
      kpreason export my.store -o everything.trig
      kpreason export my.store --part predicted --min-confidence 0.9 --no-reify -o types.ttl
      kpreason export my.store --format patch     # the verdicts, as a SPARQL update for the source
      kpreason export my.store --part accepted --into data.ttl
      kpreason export my.store --part verdicts -o verdicts.nq
    """
    if into is not None:
        if output or format or chosen["parts"] != ("accepted",):
            raise click.UsageError("--into goes with --part accepted, and with no other part, --output or --format.")
        click.echo(f"Added {count(plugin.export_into(into), 'triple')} to {into}.")
        return
    plugin.export(output or sys.stdout.buffer, format, **given(chosen))
    sys.stdout.buffer.flush()


@click.command()
@on_store
def clear(plugin: Plugin) -> None:
    """Empty kp:inferred and kp:predicted. Your data and verdicts stay.

    \b
    Example:
      kpreason clear my.store
    """
    click.echo(f"Removed {count(plugin.clear(), 'derived triple')}.")


@click.command()
@on_store
@click.argument("target", type=click.Path())
def backup(plugin: Plugin, target: str) -> None:
    """Copy the store to a new folder, which is itself a store.

    \b
    Example:
      kpreason backup my.store backups/monday.store
    """
    plugin.backup(target)
    click.echo(f"Backed up to {target}.")


@click.command()
@on_store
def optimize(plugin: Plugin) -> None:
    """Compact the store, which speeds queries up after large changes.

    \b
    Example:
      kpreason optimize my.store
    """
    plugin.optimize()
    click.echo("Optimized.")


COMMANDS = [watch, serve, status, export, clear, backup, optimize]
