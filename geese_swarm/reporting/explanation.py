"""An explanation as tables, for the terminal and for the report."""

from collections.abc import Sequence
from typing import NamedTuple

from geese_swarm.experiments.explanation import Finding
from geese_swarm.reporting.tables import TextTable, number

_HEADINGS = {
    "rule": "Without the rule",
    "sensor": "Without the sensor",
    "channel": "Without the channel",
    "flaw": "With the flaw",
    "same_room": "In the same room",
    "same_density": "At the same density",
}


class Explanation(NamedTuple):
    summary: str
    tables: list[TextTable]

    @classmethod
    def of(cls, findings: Sequence[Finding], unit: str) -> "Explanation":
        intact, several = findings[0], len({each.member for each in findings} - {None}) > 1
        summary = (
            f"As it is, with {intact.robots} robots, it scores "
            f"{' '.join(filter(None, [_score(intact), unit]))} on {intact.episodes} held-out "
            "episodes. Intervals are 95%. What is grey, or marked ~, has no measurable worth."
        )
        tables = []
        for kind, heading in _HEADINGS.items():
            if own := [each for each in findings if each.kind == kind]:
                last = "Episodes" if kind.startswith("same") else "Loss"
                tables.append(TextTable([heading, "Score", last], [_row(f, several) for f in own]))
        return cls(summary, tables)


def _row(finding: Finding, several: bool) -> list[str]:
    place = f"member {finding.member}, " * several + f"{finding.rule}. " if finding.rule else ""
    if finding.refused:
        return [f"{finding.name}: {finding.refused}", "", ""]
    last = f"{finding.episodes}"
    if finding.loss is not None:
        last = "~ " * finding.worthless + _interval(finding.loss, finding.loss_margin)
    return [place + finding.name, _score(finding), last]


def _score(finding: Finding) -> str:
    return _interval(finding.score or 0, finding.score_margin)


def _interval(mean: float, margin: float | None) -> str:
    return f"{number(mean)} ± {number(float(f'{margin:.2g}'))}"
