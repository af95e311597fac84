"""The parts of which the offline HTML pages are made, and their templates."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from geese_swarm import __version__
from geese_swarm.files import write_atomically
from geese_swarm.results import comparison
from geese_swarm.results.comparison import Method
from geese_swarm.results.figures import box_plot
from geese_swarm.results.tables import Table, as_csv, number

Records = list[dict[str, Any]]


class Plot(NamedTuple):
    name: str  # of its file, without the suffix
    caption: str
    svg: str


class Section(NamedTuple):
    """One comparison of methods."""

    name: str
    title: str
    note: str
    results: Table
    tests: Table
    worlds: int
    plots: list[Plot]
    data: dict[str, Records]  # by the name of its CSV file


def compare(
    name: str, title: str, note: str, methods: Sequence[Method], plots: Sequence[Plot] = ()
) -> Section:
    worlds, found = comparison.by_world(methods), comparison.findings(methods)
    boxes = [
        _boxes(f"{name}-held_out" + f"-{count}" * (len(worlds) > 1), rivals)
        for count, rivals in enumerate(worlds, 1)
        if len(rivals) > 1
    ]
    data = {
        "comparison": list(comparison.method_records(methods)),
        "runs": list(comparison.run_records(methods)),
        "tests": list(comparison.finding_records(found)),
    }
    results, tests = comparison.results_table(methods), comparison.findings_table(found)
    return Section(name, title, note, results, tests, len(worlds), [*boxes, *plots], data)


def _boxes(name: str, rivals: Sequence[Method]) -> Plot:
    axis = f"Held-out score ({'lower' if rivals[0].minimised else 'higher'} is better)"
    svg = box_plot({rival.label: rival.values("held_out") for rival in rivals}, axis)
    return Plot(name, "Held-out scores: each run, with the quartiles and the range", svg)


def write_exports(folder: Path, sections: Sequence[Section]) -> None:
    for name in sections[0].data:
        records = ({"group": s.name} | record for s in sections for record in s.data[name])
        write_atomically(folder / f"{name}.csv", as_csv(records))
    write_plots(folder / "figures", [plot for section in sections for plot in section.plots])


def write_plots(folder: Path, plots: Sequence[Plot]) -> None:
    folder.mkdir(exist_ok=True)
    for plot in plots:
        write_atomically(folder / f"{plot.name}.svg", plot.svg)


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
    environment.globals |= {"version": __version__, "legend": comparison.LEGEND}
    return environment.get_template(template).render(values)


def _data_url(text: str, kind: str) -> str:
    return f"data:{kind};base64,{b64encode(text.encode()).decode()}"
