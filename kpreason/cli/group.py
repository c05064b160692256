"""The `kpreason` command, and the one place where an error becomes an exit code."""

import atexit
import errno
import gc
import logging
import os
import sys
from typing import Any

import click

from kpreason import __version__
from kpreason.compute.allocator import share_freed_memory
from kpreason.model.errors import KpreasonError
from kpreason.model.progress import log


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KpreasonError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("There is not enough memory for this graph. The store is as it was.") from None
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # click ends quietly when the reader of its output has gone
            raise click.ClickException(f"{error.filename or 'Output'}: {error.strerror or error}.") from None


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(("Warning: " if record.levelno >= logging.WARNING else "") + self.format(record), err=True)


def _tune_process() -> None:
    """Before numpy and polars are imported. A program that uses the Python class makes these choices itself."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # experts run side by side, each on one thread
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:0,muzzy_decay_ms:0")  # polars gives memory back
    share_freed_memory()
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # nor is there a use in collecting on the way out


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__)
def main() -> None:
    """Deduce and predict the missing types of a knowledge graph.

    STORE is a folder, made when first needed, or the URL of a SPARQL endpoint.

    \b
    Examples:
      kpreason materialize my.store ontology.owl data.ttl
      kpreason predictions my.store --min-confidence 0.9
      kpreason explain my.store ex:ada ex:Logician

    \b
    Shell completion (or zsh_source, fish_source):
      eval "$(_KPREASON_COMPLETE=bash_source kpreason)"
    """
    _tune_process()
    log.handlers, log.propagate = [_ToStderr()], False
    log.setLevel(logging.INFO)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
