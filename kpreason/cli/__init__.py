"""The command line: arguments and printing, no logic."""

from kpreason.cli import curating, keeping, running
from kpreason.cli.group import main

for _module in (running, curating, keeping):
    for _command in _module.COMMANDS:
        main.add_command(_command)

__all__ = ["main"]
