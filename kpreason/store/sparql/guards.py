"""Oxigraph's errors as ours, and the refusal of SPARQL that would open a connection."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pyoxigraph as ox

from kpreason.model.errors import ForbiddenError, InputError


@contextmanager
def sparql_errors(what: str) -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        if not (found := re.match(r"error at (\d+):(\d+): (.*)", error.msg, re.DOTALL)):
            raise InputError(f"The SPARQL {what} is not valid: {error.msg}") from None
        reason = found[3]
        if "Prefix not found" in reason:
            reason = "a prefix just before this place is not declared"
        elif len(reason) > 100:  # a list of everything that the grammar allows
            reason = "this is not expected here"
        raise InputError(f"The SPARQL {what} is not valid at line {found[1]}, column {found[2]}: {reason}.") from None
    except (RuntimeError, ValueError, OSError) as error:
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(f"The SPARQL {what} failed: {error}") from None


def refuse_network(text: str, prefixes: Mapping[str, str], *, is_update: bool) -> None:
    """Refuse SERVICE and LOAD, however they are spelled.

    No tokenizer of ours could agree with Oxigraph's on every input, so ask Oxigraph. Misspell both words wherever they
    stand. That is harmless in names, strings and comments, so the text still parses unless one was a keyword.
    """

    def misspell(text: str) -> str:
        return re.sub("(?i)(servic(?=e)|loa(?=d))", r"\1q", text)

    plain = re.sub(r"\\(?:u|U0000)(00[4-7][0-9A-Fa-f])", _letter, text)
    if misspell(plain) == plain:
        return
    run: Callable[..., Any] = ox.Store().update if is_update else ox.Store().query
    try:
        run(misspell(plain), prefixes={misspell(name): iri for name, iri in prefixes.items()})
    except SyntaxError as error:
        place = re.match(r"error at (\d+):", error.msg)
        raise ForbiddenError(
            f"SERVICE and LOAD are not allowed here. The request uses one, or is not valid SPARQL"
            f"{f', at line {place[1]}' if place else ''}."
        ) from None
    except (RuntimeError, OSError, ValueError):
        pass  # it parsed, and only failed on the empty store


def _letter(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if character.isalpha() else escape[0]
