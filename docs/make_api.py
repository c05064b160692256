"""Write docs/api.md from the signatures and docstrings in the source: python docs/make_api.py"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

import kpreason
from kpreason.filling import FillReport
from kpreason.model.settings import Predicting, Reasoning

PAGE = Path(__file__).with_name("api.md")
HEAD = """# Python reference

Made from the docstrings by `python docs/make_api.py`. [Python](python.md) has examples. Import only from `kpreason`:
the other classes here are what its methods take and return."""
OPTIONS = """## Options

The keyword arguments in `**options`, which mean what they do on the [command line](cli.md#predicting). `reason` and
`check` take those of `Reasoning`, `predict` those of `Predicting`, and `materialize` both. `evaluate` takes those of
`Predicting`, with `methods` in place of `method`."""
_INTERNAL = {"start", "earlier", "takes", "outlasting", "details", "undoing", "from_json", "of"}


@cache
def _tree(module: str) -> ast.Module:
    return ast.parse(inspect.getsource(import_module(module)))


def _node(thing: Any) -> Any:
    return next(node for node in _tree(thing.__module__).body if getattr(node, "name", "") == thing.__name__)


def _is_public(name: str) -> bool:
    return not name.startswith("_") and name not in _INTERNAL


def _members(cls: type) -> Iterator[tuple[type, Any, str]]:
    """Each public field and method, inherited ones too, with the class that defines it and its docstring."""
    for owner in (base for base in cls.__mro__ if base.__module__.startswith("kpreason")):
        body = _node(owner).body
        for node, after in zip(body, [*body[1:], None], strict=True):
            if isinstance(node, ast.AnnAssign) and _is_public(node.target.id):
                yield owner, node, after.value.value if isinstance(after, ast.Expr) else ""
            elif isinstance(node, ast.FunctionDef) and _is_public(node.name):
                yield owner, node, ast.get_docstring(node) or ""


def _type(annotation: ast.expr) -> str:
    return ast.unparse(annotation).replace("'", "").replace("listing.", "").replace("ox.", "pyoxigraph.")


def _signature(name: str, function: Any, node: ast.FunctionDef) -> str:
    types = {own.arg: own.annotation for own in ast.walk(node.args) if isinstance(own, ast.arg)}
    parts = []
    for own in (own for own in inspect.signature(function).parameters.values() if own.name != "self"):
        if own.kind == own.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        default = "" if own.default is own.empty else f" = {own.default!r}"
        stars = {own.VAR_POSITIONAL: "*", own.VAR_KEYWORD: "**"}.get(own.kind, "")
        parts.append(f"**{own.name}" if stars == "**" else f"{stars}{own.name}: {_type(types[own.name])}{default}")
    returns = "" if node.name == "__init__" else f" -> {_type(node.returns)}"
    whole = f"{name}({', '.join(part.replace(' ', '~') for part in parts)}){returns.replace(' ', '~')}"
    return textwrap.fill(whole, 110, subsequent_indent="    ", break_long_words=False).replace("~", " ")


def _function(name: str, function: Any, node: ast.FunctionDef, text: str) -> Iterator[str]:
    yield from (f"### `{name}`", f"```py\n{_signature(name, function, node)}\n```", text)


def _class(cls: type, *, with_defaults: bool = False) -> Iterator[str]:
    """The members that have no docstring in one line, and the others as a list."""
    texts = {}
    for owner, node, text in _members(cls):
        if isinstance(node, ast.AnnAssign):
            default = f" = {ast.unparse(node.value)}" if with_defaults and not isinstance(node.value, ast.Call) else ""
            shown = f"{node.target.id}: {_type(node.annotation)}{default}"
        elif node.decorator_list:
            shown = f"{node.name}: {_type(node.returns)}"
        else:
            shown = _signature(node.name, getattr(owner, node.name), node)
        texts[f"`{shown}`"] = " ".join(text.split())
    lines = [", ".join(shown for shown, text in texts.items() if not text)]
    lines += [f"{shown}. {text}" for shown, text in texts.items() if text]
    yield from (f"### `{cls.__name__}`", ast.get_docstring(_node(cls)) or "")
    yield "\n".join(f"- {line}" for line in lines if line)


def _named_in(annotation: ast.expr, module: str) -> Iterator[type]:
    """The package's own classes in an annotation, also those that are imported only for type checking."""
    homes = {
        alias.name: node.module
        for node in ast.walk(_tree(module))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("kpreason")
        for alias in node.names
    }
    for name, part in re.findall(r"(\w+)(?:\.(\w+))?", ast.unparse(annotation)):
        found = getattr(import_module(homes.get(name, module)), name, None)
        found = getattr(found, part, None) if part else found
        if isinstance(found, type) and found.__module__.startswith("kpreason"):
            yield found


def _results() -> list[type]:
    """All that the methods of `Plugin` return, and all that is in those."""
    found = [kpreason.Plugin, FillReport]
    for cls in found:
        for owner, node, _ in _members(cls):
            annotation = node.annotation if isinstance(node, ast.AnnAssign) else node.returns
            found += [own for own in dict.fromkeys(_named_in(annotation, owner.__module__)) if own not in found]
    return sorted(found[1:], key=lambda cls: cls.__name__)


def _parts() -> Iterator[str]:
    plugin = kpreason.Plugin
    yield from (HEAD, "## Plugin and its methods")
    init = next(node for node in _node(plugin).body if getattr(node, "name", "") == "__init__")
    yield from _function("Plugin", plugin.__init__, init, inspect.getdoc(plugin))
    body = _tree(plugin.__module__).body
    source = next(after for node, after in pairwise(body) if ast.unparse(node) == "Source = Any")
    yield f"- `Source`: {source.value.value}\n- `Individuals`: One name, or several."
    yield inspect.getdoc(plugin.__bases__[0])
    for owner, node, text in _members(plugin):
        yield from _function(node.name, getattr(owner, node.name), node, text)
    yield "## Functions"
    for function in (kpreason.fill, kpreason.serve):
        yield from _function(function.__name__, function, _node(function), inspect.getdoc(function))
    yield OPTIONS
    for cls in (Reasoning, Predicting):
        yield from _class(cls, with_defaults=True)
    yield "## Results"
    for cls in _results():
        yield from _class(cls)
    yield "## Errors"
    errors = [own for name in kpreason.__all__ if isinstance(own := getattr(kpreason, name), type)]
    rows = [f"| `{e.__name__}` | `{e.__base__.__name__}` | {e.__doc__} |" for e in errors if issubclass(e, Exception)]
    yield "\n".join(["| error | is a | raised when |", "|---|---|---|", *rows])


def page() -> str:
    return "\n\n".join(filter(None, _parts())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
