"""The commands that load, reason, predict, query and evaluate."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from kpreason.cli import options
from kpreason.cli.curating import as_json, short
from kpreason.cli.options import echo_report, given, on_store, output_format, sparql_text
from kpreason.model.settings import METHODS, RESULT_FORMATS
from kpreason.model.tables import described, table

if TYPE_CHECKING:
    from kpreason.plugin import Plugin


@click.command()
@on_store
@click.argument("files", nargs=-1, type=click.Path(allow_dash=True, readable=False), metavar="[FILE|DIR]...")
@options.together(options.loading, options.reasoning, options.predicting, options.defaults, options.report_format)
def materialize(plugin: Plugin, files: tuple[str, ...], format: str, **chosen: Any) -> None:
    """Load files, reason and predict: the main job.

    \b
    Examples:
      kpreason materialize my.store ontology.owl data.ttl
      kpreason materialize my.store --class ex:Cat --class ex:Dog --target-precision 0.95
    """
    echo_report(plugin.materialize(*files, **given(chosen)), format)


@click.command()
@on_store
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(allow_dash=True, readable=False), metavar="FILE|DIR..."
)
@options.loading
def load(plugin: Plugin, files: tuple[str, ...], **chosen: Any) -> None:
    """Add RDF files or tables to the store, all or nothing.

    \b
    Examples:
      kpreason load my.store dumps/ ontology.owl
      kpreason load my.store data.ttl --replace
      kpreason load my.store records.csv --base https://example.org/ --id sku
      gunzip -c big.nt.gz | kpreason load my.store - --skip-bad
    """
    click.echo(plugin.load(*files, **chosen))


@click.command()
@on_store
@options.reasoning
@options.defaults
def reason(plugin: Plugin, **chosen: Any) -> None:
    """Write what can be deduced to kp:inferred.

    \b
    Example:
      kpreason reason my.store --rules adults.n3
    """
    click.echo(plugin.reason(**given(chosen)))


@click.command()
@on_store
@options.predicting
@options.defaults
@options.report_format
def predict(plugin: Plugin, format: str, **chosen: Any) -> None:
    """Write likely types, with confidences, to kp:predicted.

    \b
    Example:
      kpreason predict my.store --min-confidence 0.8 --ignore ex:importBatch
    """
    echo_report(plugin.predict(**given(chosen)), format)


@click.command()
@on_store
@click.argument("text", metavar="TEXT|FILE.rq")
@output_format(*RESULT_FORMATS, default=None)
@click.option("--with-predicted", is_flag=True, help="Add kp:predicted to the default graph.")
def query(plugin: Plugin, text: str, format: str | None, with_predicted: bool) -> None:
    """Run a SPARQL query over the asserted, inferred and accepted triples.

    \b
    Examples:
      kpreason query my.store 'SELECT ?x { ?x a ex:Logician }'
      kpreason query my.store confident.rq --format csv
    """
    plugin.write_query(sparql_text(text), sys.stdout.buffer, format, with_predicted=with_predicted)
    sys.stdout.buffer.flush()


@click.command()
@on_store
@click.argument("text", metavar="TEXT|FILE.ru")
def update(plugin: Plugin, text: str) -> None:
    """Run a SPARQL update on your own graphs.

    \b
    Example:
      kpreason update my.store 'INSERT DATA { ex:ada ex:knows ex:charles }'
    """
    click.echo(plugin.update(sparql_text(text)))


@click.command()
@click.argument("targets", nargs=-1, required=True, type=click.Path(readable=False), metavar="STORE | FILE...")
@options.update_url
@options.reasoning
@output_format("text", "json", "markdown", "sarif", default="text")
def check(targets: tuple[str, ...], update_url: str | None, format: str, **chosen: Any) -> None:
    """Find contradictions, empty classes, misspelt terms and ill-formed literals, in a store or in files.

    Exits with 1 for a contradiction or a class that can have no member; the rest are warnings. Without options, a store
    is reasoned over as in its last run.

    \b
    Examples:
      kpreason check ontology.ttl data/ --format json
      kpreason check my.store --reasoner hermit
    """
    from kpreason.plugin import Plugin
    from kpreason.store.backends.base import names_a_store

    store, *files = targets if names_a_store(targets[0]) else (None, *targets)
    report = Plugin(store, update_url=update_url).check(*files, **given(chosen))
    echo_report(report, format)
    sys.exit(0 if report.passed else 1)


@click.command()
@on_store
@click.option(
    "--method", "methods", multiple=True, type=click.Choice(METHODS), help="Repeat it to compare. [default: auto]"
)
@click.option(
    "--folds",
    type=click.IntRange(2),
    default=10,
    show_default=True,
    help="Into how many parts to split the typed individuals.",
)
@click.option("--train-folds", type=click.IntRange(1), help="How many of them to learn from. [default: all but one]")
@click.option(
    "--plot",
    type=click.Path(file_okay=False),
    is_flag=False,
    flag_value="plots",
    metavar="[DIR]",
    help="Write pictures to this folder. [plots]",
)
@click.option(
    "--gold",
    type=click.Path(readable=False),
    metavar="FILE",
    help="Score what is published against these answers: RDF, or a verdict sheet.",
)
@output_format("table", "json")
@options.modelling
@options.among
def evaluate(plugin: Plugin, format: str, **chosen: Any) -> None:
    """Measure how well hidden types are found again. Changes nothing.

    \b
    Examples:
      kpreason evaluate my.store
      kpreason evaluate my.store --class ex:Cat --class ex:Dog --method hmrw --method svm --plot plots
      kpreason evaluate my.store --gold answers.ttl
    """
    evaluation = plugin.evaluate(**given(chosen))
    echo_report(evaluation, format)
    if chosen["plot"]:
        click.echo(f"Wrote the pictures to {chosen['plot']}.", err=True)


@click.command()
@on_store
@click.argument("source", required=False, type=click.Path(allow_dash=True, readable=False), metavar="[FILE]")
@click.option("--text", help="Suggest for this text, in place of a file.")
@click.option("--top", type=click.IntRange(1), default=5, show_default=True, metavar="K", help="So many for each.")
@options.tables
@output_format("table", "json")
def suggest(plugin: Plugin, source: str | None, text: str | None, format: str, **chosen: Any) -> None:
    """Suggest classes for individuals that are not in the store. Changes nothing.

    \b
    Examples:
      kpreason suggest my.store new-records.ttl
      kpreason suggest my.store texts.csv
      kpreason suggest my.store --text "A field guide to the stars" --top 3
    """
    if (source is None) == (text is None):
        raise click.UsageError("Give either FILE or --text TEXT.")
    found = plugin.suggest(source, text=text, **chosen)
    names = (short(plugin, [getattr(own, part) for own in found]) for part in ("individual", "cls", "property"))
    rows = [
        (x, described(c, own.class_label), f"{own.confidence:.3f}", p)
        for own, x, c, p in zip(found, *names, strict=True)
    ]
    click.echo(as_json(found) if format == "json" else table(("individual", "class", "confidence", "property"), rows))
    if not found:
        click.echo("Nothing in it is like what the typed individuals have.", err=True)


@click.command()
@click.argument("table", type=click.Path(readable=False))
@click.argument("files", nargs=-1, type=click.Path(readable=False), metavar="[FILE]...")
@click.option("--column", required=True, metavar="C", help="The column whose blank cells are to be guessed.")
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False), help="TABLE, with three more columns.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Do not use it as evidence. Repeatable.")
@options.tables
def fill(table: str, files: tuple[str, ...], column: str, **chosen: Any) -> None:
    """Guess the blank cells of a CSV, TSV or .xlsx file. No store is needed.

    FILEs are SKOS or OWL vocabularies, or more tables to learn from.

    \b
    Examples:
      kpreason fill records.csv --column category -o filled.csv
      kpreason fill records.xlsx thesaurus.ttl --column subjects -o filled.xlsx
    """
    from kpreason.filling import fill

    click.echo(fill(table, column, *files, **chosen))


COMMANDS = [materialize, fill, load, reason, predict, suggest, query, update, check, evaluate]
