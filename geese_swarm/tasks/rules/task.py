"""A task whose programs are rules."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

from geese_swarm.grammar import Programs
from geese_swarm.sim.steps import StepTask
from geese_swarm.tasks.rules import english, reading
from geese_swarm.tasks.rules.language import Vocabulary, format_rules
from geese_swarm.tasks.rules.signatures import Signatures


class RuleTask(StepTask):
    vocabulary: Vocabulary

    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        self.words, self.states = self.vocabulary.words, self.vocabulary.states

    @cached_property
    def _signatures(self) -> Signatures:
        return Signatures(self.vocabulary)

    def canonical(self, programs: Programs) -> Programs:
        signatures = (self._signatures.of(text or "") for text in programs.texts())
        return Programs.of(signatures)._replace(used=programs.used)

    def tidy(self, text: str) -> str:
        rules = self.vocabulary.parse(text)
        return format_rules(reading.without_dead_parts(self.vocabulary, rules))

    def simpler(self, text: str) -> Iterator[str]:
        rules = self.vocabulary.parse(text)
        return map(format_rules, chain(reading.smaller(rules), reading.handed_over(rules)))

    def rule_count(self, text: str) -> int:
        return len(self.vocabulary.parse(text))

    def sentences(self, text: str) -> list[str]:
        return english.sentences(self.vocabulary, self.vocabulary.parse(text))
