"""The command line: arguments and printing, no logic."""

from kpreason.cli import auditing, curating, keeping, reviewing, running
from kpreason.cli.group import main

for _module in (running, curating, reviewing, auditing, keeping):
    for _command in _module.COMMANDS:
        main.add_command(_command)

__all__ = ["main"]
