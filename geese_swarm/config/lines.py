"""The file and the line in which a setting was given, for messages."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import is_file, read_text
from geese_swarm.core.settings import SettingError, line_of


@dataclass(frozen=True)
class Origin:
    """Where a config came from. It has no part in whether two configs are equal."""

    name: str = field(default="settings", compare=False)
    files: Sequence[Path] = field(default=(), compare=False)  # each overrides those before it
    changed: Collection[str] = field(default=(), compare=False)  # dotted paths that override all

    def blame(self, fault: SettingError) -> UserError:
        dotted = "".join(f"{part}." for part in fault.path)
        # A fault in a whole group, such as `task`, lies in no one line.
        if len(fault.path) > 1 and not any(dotted.startswith(f"{path}.") for path in self.changed):
            for file in filter(is_file, reversed(self.files)):
                if line := line_of(fault.path, read_text(file)):
                    return UserError(f"{file}:{line}: {fault}")
        return UserError(f"{self.name}: {fault}")
