"""Stops a build from a checkout that has lost the link to its rules."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RulesArePresent(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not Path(self.root, "kpreason", "rules").is_dir():
            raise RuntimeError(
                "kpreason/rules must be a symbolic link to ../rules. "
                "Clone again with: git clone -c core.symlinks=true ..."
            )
