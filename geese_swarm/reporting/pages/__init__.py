"""The parts of which the offline HTML pages are made, and their templates."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from geese_swarm import __version__
from geese_swarm.core.files import write_atomically
from geese_swarm.reporting import comparison
from geese_swarm.reporting.comparison import Method
from geese_swarm.reporting.figures import Sample, box_plot
from geese_swarm.reporting.tables import TextTable, as_csv, number

_BOXED = {"live": "Live score", "held_out": "Held-out score"}
_LONGEST_SLUG = 150  # bytes

Records = list[dict[str, Any]]


class Plot(NamedTuple):
    name: str  # of its file, without the suffix
    caption: str
    svg: str


class ComparisonSection(NamedTuple):
    """One comparison of methods."""

    name: str
    title: str
    outcome: str
    note: str
    results: TextTable
    tests: TextTable
    worlds: int
    plots: list[Plot]
    data: dict[str, Records]  # by the name of its CSV file
    legend: str


def compare(
    name: str, title: str, note: str, methods: Sequence[Method], plots: Sequence[Plot] = ()
) -> ComparisonSection:
    worlds, found = comparison.by_world(methods), comparison.findings(methods)
    boxes = [
        _boxes(f"{name}-{measure}" + f"-{count}" * (len(worlds) > 1), measure, scored)
        for count, rivals in enumerate(worlds, 1)
        for measure in _BOXED
        if len(scored := [rival for rival in rivals if rival.values(measure)]) > 1
    ]
    data = {
        "comparison": list(comparison.method_records(methods)),
        "runs": list(comparison.run_records(methods)),
        "tests": list(comparison.finding_records(found)),
    }
    results, tests = comparison.results_table(methods), comparison.findings_table(found)
    return ComparisonSection(
        name,
        title,
        comparison.outcome(methods, found),
        note,
        results,
        tests,
        len(worlds),
        [*boxes, *plots],
        data,
        comparison.legend(methods),
    )


def _boxes(name: str, measure: str, rivals: Sequence[Method]) -> Plot:
    axis = f"{_BOXED[measure]} ({'lower' if rivals[0].minimised else 'higher'} is better)"
    boxes = [Sample(each.label, each.values(measure), _budget(each), each.hue) for each in rivals]
    caption = f"{_BOXED[measure]}s: each run, with the quartiles and the range"
    return Plot(name, caption, box_plot(boxes, axis))


def _budget(method: Method) -> str:
    spent = method.values("simulations")
    return f"{number(sum(spent) / len(spent))}\nsimulations" if spent else ""


def write_files(folder: Path, plots: Sequence[Plot], data: Mapping[str, Records]) -> None:
    """Each table as CSV, and each plot as SVG under figures/."""
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for plot in plots:
        write_atomically(folder / "figures" / f"{plot.name}.svg", plot.svg)
    for name, records in data.items():
        write_atomically(folder / f"{name}.csv", as_csv(records))


def slug(label: str) -> str:
    """Fit to be a file's name."""
    name = re.sub(r"[^\w.=]+", "-", label).strip("-.")
    return name.encode()[:_LONGEST_SLUG].decode(errors="ignore")


def stem_of(folder: Path) -> str:
    """What a run's downloads' names begin with. Two runs' folders often share their own name."""
    path = folder.resolve()
    return slug(path.name if path.parent.name == "runs" else f"{path.parent.name}-{path.name}")


def render(template: str, **values: Any) -> str:
    """Every value is escaped, so text from users' files cannot become markup."""
    environment = Environment(
        loader=PackageLoader(__name__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "data_url": _data_url, "csv": as_csv}
    environment.globals |= {"version": __version__}
    return environment.get_template(template).render(values)


def _data_url(text: str, kind: str) -> str:
    return f"data:{kind};base64,{b64encode(text.encode()).decode()}"
