"""A study's comparison, as a page, tables and figures."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from geese_swarm.core.files import write_atomically
from geese_swarm.core.settings import flattened
from geese_swarm.experiments.studies.cells import Results, earlier_runs, write_cell
from geese_swarm.experiments.studies.jobs import JobResult, task_of
from geese_swarm.experiments.studies.plan import Cell, Part, Study
from geese_swarm.reporting import comparison
from geese_swarm.reporting.comparison import Figures, Method, distinct, figures_of, heading
from geese_swarm.reporting.events import episode_marks
from geese_swarm.reporting.figures import Line, line_plot
from geese_swarm.reporting.pages import (
    ComparisonSection,
    Plot,
    compare,
    render,
    slug,
    stem_of,
    write_files,
)
from geese_swarm.reporting.report.curves import live_line, score_axis
from geese_swarm.reporting.tables import TextTable, as_markdown, markdown_text

PAGE = "comparison.html"
_COSTS_PLOTTED = "cpu_seconds", "peak_memory_mb"


class Failure(NamedTuple):
    group: str
    method: str
    seed: int
    reason: str


def write_outcome(
    folder: Path, study: Study, records: Sequence[Sequence[Results]], outdated: Sequence[JobResult]
) -> list[Failure]:
    """`records` has an item for each part, and in it one for each cell."""
    sections, failures = [], []
    hues = list(dict.fromkeys(cell.method for part in study.parts for cell in part.cells))
    swept = dict.fromkeys(at for part in study.parts for cell in part.cells for at in cell.swept)
    for part, found in zip(study.parts, records, strict=True):
        labels = distinct([cell.label_without(_shared(part)) for cell in part.cells])
        whole = distinct([cell.label for cell in part.cells])
        names = distinct([slug(label) or "cell" for label in whole], "{}-{}")
        methods, earlier = [], []
        for label, name, cell, runs in zip(labels, names, part.cells, found, strict=True):
            home = folder / "cells" / part.name / name
            write_cell(home, cell, runs)
            if not runs and (stored := earlier_runs(home, cell, outdated)):
                cell, runs = stored
                earlier.append(label)
            method = _method(label, cell, runs, hues.index(cell.method))
            methods.append(method._replace(columns=_columns(cell, swept)))
            failures += [Failure(part.name, label, s, r.error) for s, r in runs.items() if r.error]
        caveat = f"Run by another version of geese_swarm, with its presets: {'; '.join(earlier)}."
        note = " ".join([part.note.strip(), caveat * bool(earlier)]).strip()
        plots = [*_episodes(part, methods, found), *_sweeps(part, methods)]
        sections.append(compare(part.name, part.title, note, methods, plots))
    data = {
        name: [{"group": each.name} | record for each in sections for record in each.data[name]]
        for name in sections[0].data
    }
    write_files(folder, [plot for section in sections for plot in section.plots], data)
    write_atomically(folder / "comparison.md", _markdown(study, sections, failures))
    page = render(
        "study.html", study=study, stem=stem_of(folder), sections=sections, failures=failures
    )
    write_atomically(folder / PAGE, page)
    return failures


def _shared(part: Part) -> set[str]:
    """What the labels of all its rows would repeat."""
    terms = [set(cell.terms) for cell in part.cells]
    return set.intersection(*terms) if len(terms) > 1 else set()


def _columns(cell: Cell, paths: Iterable[str]) -> dict[str, Any]:
    """Its algorithm, and its value of each setting that the study sweeps anywhere."""
    settings = flattened(cell.config.model_dump(mode="json"))
    values = {path: settings.get(path, cell.swept.get(path)) for path in paths}
    texts = {at: json.dumps(it) for at, it in values.items() if isinstance(it, list | dict)}
    return (
        {"algorithm": "fixed program" if cell.program else cell.config.algorithm} | values | texts
    )


def _method(label: str, cell: Cell, records: Results, hue: int) -> Method:
    runs = {seed: found for seed, record in records.items() if (found := _figures(record))}
    minimised, planned = task_of(cell.config).minimised, len(cell.seeds)
    return Method(label, cell.config, minimised, runs, planned, cell.hit, cell.published, hue)


def _figures(record: JobResult) -> Figures:
    if record.run:
        return figures_of(record.run) | {"peak_memory_mb": record.peak_memory_mb or 0.0}
    if record.swarm:
        return comparison.swarm_figures(record.swarm, record.champion)
    return comparison.champion_figures(record.champion)


def _episodes(part: Part, methods: Sequence[Method], found: Sequence[Results]) -> Iterator[Plot]:
    """For each world, what the swarms scored in each episode."""
    swarms = {
        method.label: [record.swarm for record in records.values() if record.swarm]
        for method, records in zip(methods, found, strict=True)
    }
    live = [method for method in methods if swarms[method.label]]
    for count, rivals in enumerate(comparison.by_world(live), 1):
        lines = [live_line(rival.label, swarms[rival.label], rival.hue) for rival in rivals]
        axis, marks = score_axis(rivals[0].minimised), episode_marks(rivals[0].config)
        svg = line_plot(_distinguishable(lines), "Episode", axis, marks=marks)
        yield Plot(f"{part.name}-episodes-{count}", "Live scores: median and quartiles", svg)


def _sweeps(part: Part, methods: Sequence[Method]) -> Iterator[Plot]:
    """Where a number was swept, each measure against it, with a line for each series."""
    measures = ["hit_rate", *comparison.SCORES, *_COSTS_PLOTTED]
    summaries = [method.summary() for method in methods]
    hues: dict[str, int] = {}
    shared = _shared(part)
    paths = dict.fromkeys(path for cell in part.cells for path in cell.swept)
    for path, measure in product(paths, measures):
        series: dict[str, list[tuple[float, ...]]] = {}
        for cell, method, summary in zip(part.cells, methods, summaries, strict=True):
            step = _setting(cell, path)
            if step is not None and measure in summary:
                others = {name: value for name, value in cell.swept.items() if name != path}
                point = step, summary[measure] or 0.0, summary.get(f"{measure}_sd") or 0.0
                label = cell._replace(swept=others).label_without(shared)
                series.setdefault(label, []).append(point)
                hues[label] = method.hue
        if any(len(points) > 1 for points in series.values()):
            lines = _distinguishable([_line(hues[label], label, series[label]) for label in series])
            caption = f"{heading(measure)} against {path}"
            caption += "" if measure == "hit_rate" else ": mean and standard deviation"
            svg = line_plot(
                lines, path, heading(measure), (0, 1) if measure == "hit_rate" else None
            )
            yield Plot(slug(f"{part.name}-{measure}-by-{path}"), caption, svg)


def _setting(cell: Cell, path: str) -> float | None:
    try:
        return float(cell.swept[path])
    except (KeyError, TypeError, ValueError):
        return None


def _distinguishable(lines: Sequence[Line]) -> list[Line]:
    """Lines of one method have its colour, so they differ in their markers and dashes."""
    styles = {line.hue: cycle(("o-", "s--", "^:", "D-.", "v-", "x--")) for line in lines}
    return [line._replace(style=next(styles[line.hue])) for line in lines]


def _line(hue: int, label: str, points: list[tuple[float, ...]]) -> Line:
    x, mean, sd = np.array(sorted(points)).T
    return Line(label, x, mean, (mean - sd, mean + sd), hue)


def _markdown(
    study: Study, sections: Sequence[ComparisonSection], failures: Sequence[Failure]
) -> str:
    blocks = [f"# {markdown_text(study.title)}", markdown_text(study.note)]
    blocks.append(max((section.legend for section in sections), key=len))
    for section in sections:
        blocks += [
            f"## {markdown_text(section.title)}",
            *map(markdown_text, [section.outcome, section.note]),
        ]
        blocks += [as_markdown(table) for table in (section.results, section.tests) if table.rows]
    if failures:
        rows = [list(map(str, failure)) for failure in failures]
        blocks += [
            "## Failed runs",
            as_markdown(TextTable(["Group", "Method", "Seed", "Why"], rows)),
        ]
    return "\n\n".join(block.strip() for block in blocks if block) + "\n"
