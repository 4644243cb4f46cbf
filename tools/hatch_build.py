"""Compiles the package for an editable install, as pip does for any other.

Where Python may not write bytecode (PYTHONDONTWRITEBYTECODE, as in many containers), every run
would otherwise compile the sources again, which doubles start-up.
"""

import compileall
import os
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileForEditableInstall(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            compileall.compile_dir(os.path.join(self.root, "mirparse"), quiet=2)
