"""A task whose programs are rules, in the words that its parts give it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from geese_swarm.core.arrays import Code
from geese_swarm.core.errors import UserError
from geese_swarm.core.files import read_text
from geese_swarm.core.settings import SettingError
from geese_swarm.core.words import ProgramError
from geese_swarm.grammar import Programs
from geese_swarm.sim.linker import Step
from geese_swarm.sim.part import Part
from geese_swarm.sim.part_task import FIRST_PART_BIT, PartTask
from geese_swarm.sim.swarm import Fit
from geese_swarm.tasks.parts.names import number_of
from geese_swarm.tasks.rules import automode, english, tidying
from geese_swarm.tasks.rules.encoding import encode_text
from geese_swarm.tasks.rules.interpreter import Interpreter
from geese_swarm.tasks.rules.language import MAX_CONDITIONS, Program, Vocabulary
from geese_swarm.tasks.rules.reachability import Facts, facts_of, prune

AnyPart = TypeVar("AnyPart", bound=Part)


class RuleTask(PartTask):
    settings: Any
    flags: tuple[str, ...]
    #: The parts of its world, and what a robot does in a behaviour that has no step of its own.
    world_parts: Sequence[Part]
    default_behaviour: Step
    random_order = False

    @cached_property
    def parts(self) -> Sequence[Part]:  # type: ignore[override]
        return [*self.world_parts, self._interpreter]

    @cached_property
    def _interpreter(self) -> Interpreter:
        return Interpreter(self, self.settings)

    def part(self, kind: type[AnyPart]) -> AnyPart:
        return next(part for part in self.world_parts if isinstance(part, kind))

    def zone(self, name: str | None, *path: str) -> int:
        """The number of a zone's name. `path` is the setting, within `task`, that gives it."""
        return number_of(name, "zone", self.settings.zone_names, "task", *path)

    def _words(self, kind: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for part in self.world_parts:
            for word in getattr(part, kind).keys() & found.keys():
                raise SettingError(
                    ("task",), f"{word} would mean two things: rename a zone or item"
                )
            found |= getattr(part, kind)
        return found

    @cached_property
    def vocabulary(self) -> Vocabulary:
        parts, conditions = self.world_parts, self._words("conditions")
        behaviours = self._words("behaviours")
        if not self.settings.has_pose:  # robots start in the first
            behaviours = {"explore": behaviours["explore"]} | behaviours
        if len(conditions) + len(self.flags) > MAX_CONDITIONS or len(behaviours) > FIRST_PART_BIT:
            reason = f"the language has over {MAX_CONDITIONS} conditions: use fewer names"
            raise SettingError(("task",), reason)
        return Vocabulary(
            behaviours, conditions, self.flags,
            never=[each for part in parts for each in part.never],
            causes=self._words("causes"),
            counts_neighbours=any(part.neighbour_count for part in parts),
            random_order=self.random_order,
        )  # fmt: skip

    @cached_property
    def words(self) -> frozenset[str]:  # type: ignore[override]
        """With the names that its grammar gives to states."""
        text = read_text(self.locate(self.settings.grammar)) if self.settings.grammar else ""
        return self.vocabulary.words | {*re.findall(r"\bstate (\w+) *=", text)}

    @cached_property
    def states(self) -> Sequence[str]:  # type: ignore[override]
        return tuple(self.vocabulary.behaviours)

    @property
    def state_names(self) -> dict[str, str]:
        return {name: each.doing for name, each in self.vocabulary.behaviours.items()}

    @cached_property
    def beacons(self) -> Sequence[str]:  # type: ignore[override]
        return tuple(name for part in self.world_parts for name in part.beacons)

    @cached_property
    def fact_count(self) -> int:  # type: ignore[override]
        return int(sum(map(np.size, self.readings.values()))) - 3 * len(self.beacons)

    @cached_property
    def fitted(self) -> Sequence[Fit]:  # type: ignore[override]
        return tuple(fit for part in self.world_parts for fit in part.fitted)

    def sense_of(self, fit: Fit) -> int:
        return super().sense_of(fit) if fit.sense in self.beacons else self.row_of(str(fit.sense))

    def workspace(self, teams: Code, columns: int) -> Mapping[str, Any]:
        return self._interpreter.workspace(teams, columns)

    def check(self) -> None:
        super().check()
        for part in self.world_parts:
            part.check()

    def changed(self, changes: Mapping[str, Any]) -> Any:
        task = super().changed(changes)
        ours, theirs = self.vocabulary, task.vocabulary
        if (ours.testable, self.states, ours.random_order, self.rows, self.minimised) != (
            theirs.testable, task.states, theirs.random_order, task.rows, task.minimised,
        ):  # fmt: skip
            raise UserError(
                "the robots' words and sensors, the order of zones and items, and `minimise` "
                "cannot change"
            )
        return task

    @cached_property
    def _facts(self) -> tuple[Facts, Facts]:
        """For a program in any team and any world; and for a swarm that all runs it in this one."""
        return facts_of(self.vocabulary), facts_of(self.vocabulary, world=True, uniform=True)

    def program(self, text: str) -> Program:
        return self.vocabulary.parse(automode.as_rules(text, self.vocabulary))

    def _pruned(self, text: str, facts: Facts) -> tuple[Code, int]:
        code = encode_text(self.vocabulary, automode.as_rules(text, self.vocabulary))
        return code, prune(code, np.empty(len(code), np.int64), facts)[-1]

    def parse(self, text: str) -> Code:
        code = self._pruned(text, self._facts[0])[0]
        return code[code["states"] != 0]

    def canonical(self, programs: Programs) -> Programs:
        def signature(text: str) -> str:
            try:
                return str(self._pruned(text, self._facts[1])[1])
            except ProgramError:
                return text

        signatures = (signature(text or "") for text in programs.texts())
        return Programs.of(signatures)._replace(used=programs.used)

    def tidy(self, text: str) -> str:
        return str(tidying.tidied(self.vocabulary, self.program(text)))

    def simpler(self, text: str) -> Iterator[str]:
        rules, declared = self.program(text)
        fewer = chain(
            tidying.smaller(rules), () if self.random_order else tidying.handed_over(rules)
        )
        return (str(Program(each, declared)) for each in fewer)

    def rule_count(self, text: str) -> int:
        return len(self.program(text).rules)

    def sentences(self, text: str) -> list[str]:
        return english.sentences(self.vocabulary, self.program(text))
