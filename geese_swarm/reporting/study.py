"""What a study leaves for people: the comparison, and a run's folder for each cell."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geese_swarm.core.files import write_atomically
from geese_swarm.experiments.evolve import best_champion
from geese_swarm.experiments.studies.jobs import JobResult, task_of
from geese_swarm.experiments.studies.plan import Cell, Part, Study
from geese_swarm.reporting import comparison
from geese_swarm.reporting.comparison import Figures, Method, distinct, figures_of, heading
from geese_swarm.reporting.figures import Line, line_plot
from geese_swarm.reporting.pages import ComparisonSection, Plot, compare, render, slug, write_files
from geese_swarm.reporting.tables import TextTable, as_markdown, markdown_text
from geese_swarm.storage.folder import CHAMPION, SUMMARY, EvolveSummary, write_config, write_json

PAGE = "comparison.html"
_COSTS_PLOTTED = "cpu_seconds", "peak_memory_mb"

Results = Mapping[int, JobResult]  # by seed


class Failure(NamedTuple):
    group: str
    method: str
    seed: int
    reason: str


def write_outcome(
    folder: Path, study: Study, records: Sequence[Sequence[Results]]
) -> list[Failure]:
    """`records` has an item for each part, and in it one for each cell."""
    sections, failures = [], []
    for part, found in zip(study.parts, records, strict=True):
        labels = distinct([cell.label for cell in part.cells])
        methods = list(map(_method, labels, part.cells, found))
        section = compare(part.name, part.title, part.note, methods, list(_sweeps(part, methods)))
        sections.append(section)
        names = distinct([slug(label) or "cell" for label in labels], "{}-{}")
        for label, name, cell, runs in zip(labels, names, part.cells, found, strict=True):
            _write_cell(folder / "cells" / part.name / name, cell, runs)
            failures += [Failure(part.name, label, s, r.error) for s, r in runs.items() if r.error]
    data = {
        name: [{"group": each.name} | record for each in sections for record in each.data[name]]
        for name in sections[0].data
    }
    write_files(folder, [plot for section in sections for plot in section.plots], data)
    write_atomically(folder / "comparison.md", _markdown(study, sections, failures))
    page = render("study.html", study=study, sections=sections, failures=failures)
    write_atomically(folder / PAGE, page)
    return failures


def _method(label: str, cell: Cell, records: Results) -> Method:
    runs = {seed: found for seed, record in records.items() if (found := _figures(record))}
    minimised = task_of(cell.config).minimised
    return Method(label, cell.config, minimised, runs, len(cell.seeds), cell.hit, cell.published)


def _figures(record: JobResult) -> Figures:
    if record.run:
        return figures_of(record.run) | {"peak_memory_mb": record.peak_memory_mb or 0.0}
    if fixed := record.champion:
        return {"held_out": fixed.held_out, "rules": fixed.rules} | fixed.details
    return {}


def _write_cell(folder: Path, cell: Cell, records: Results) -> None:
    """As `geese evolve` would have left it, for `geese report` and `geese eval`."""
    finished = [(r.run, r.champion) for r in records.values() if r.run and r.champion]
    if not finished:
        return
    folder.mkdir(parents=True, exist_ok=True)
    config = cell.config.changed({"seed": cell.seeds[0], "runs": len(cell.seeds)})
    write_config(folder, config)
    write_json(folder / SUMMARY, EvolveSummary(runs=[run for run, _ in finished]))
    write_json(folder / CHAMPION, best_champion(task_of(config), config, finished))


def _sweeps(part: Part, methods: Sequence[Method]) -> Iterator[Plot]:
    """Where a number was swept, each measure against it, with a line for each series."""
    measures = ["hit_rate", *comparison.SCORES, *_COSTS_PLOTTED]
    summaries = [method.summary() for method in methods]
    paths = dict.fromkeys(path for cell in part.cells for path in cell.swept)
    for path, measure in product(paths, measures):
        series: dict[str, list[tuple[float, ...]]] = {}
        for cell, summary in zip(part.cells, summaries, strict=True):
            step = _setting(cell, path)
            if path in cell.swept and isinstance(step, int | float) and measure in summary:
                others = {name: value for name, value in cell.swept.items() if name != path}
                point = step, summary[measure] or 0.0, summary.get(f"{measure}_sd") or 0.0
                series.setdefault(cell._replace(swept=others).label, []).append(point)
        if any(len(points) > 1 for points in series.values()):
            lines = [_line(hue, *pair) for hue, pair in enumerate(series.items())]
            caption = f"{heading(measure)} against {path}"
            caption += "" if measure == "hit_rate" else ": mean and standard deviation"
            svg = line_plot(
                lines, path, heading(measure), (0, 1) if measure == "hit_rate" else None
            )
            yield Plot(slug(f"{part.name}-{measure}-by-{path}"), caption, svg)


def _setting(cell: Cell, path: str) -> object:
    value: object = cell.config
    for name in path.split("."):
        value = getattr(value, name, None)
    return value


def _line(hue: int, label: str, points: list[tuple[float, ...]]) -> Line:
    x, mean, sd = np.array(sorted(points)).T
    return Line(label, x, mean, (mean - sd, mean + sd), hue, "o-")


def _markdown(
    study: Study, sections: Sequence[ComparisonSection], failures: Sequence[Failure]
) -> str:
    blocks = [f"# {markdown_text(study.title)}", markdown_text(study.note), comparison.LEGEND]
    for section in sections:
        blocks += [f"## {markdown_text(section.title)}", markdown_text(section.note)]
        blocks += [as_markdown(table) for table in (section.results, section.tests) if table.rows]
    if failures:
        rows = [list(map(str, failure)) for failure in failures]
        blocks += [
            "## Failed runs",
            as_markdown(TextTable(["Group", "Method", "Seed", "Why"], rows)),
        ]
    return "\n\n".join(block.strip() for block in blocks if block) + "\n"
