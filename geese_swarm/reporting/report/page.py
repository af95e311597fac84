"""Writing the report, and its figures and data as files beside it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import write_atomically
from geese_swarm.reporting.comparison import Method, by_world
from geese_swarm.reporting.figures import line_plot
from geese_swarm.reporting.pages import ComparisonSection, Plot, compare, render, slug, write_files
from geese_swarm.reporting.report.curves import over_runs, score_axis
from geese_swarm.reporting.report.folders import Folder, method_of, open_folders, pools_of
from geese_swarm.reporting.report.section import RunSection
from geese_swarm.storage.folder import EvolveSummary, RunSummary

REPORT, EXPORTS = "report.html", "report"
#: Later folders are compared, but get no replay and no section.
MOST_SECTIONS = 8


def write_report(paths: Sequence[Path]) -> Path:
    """Into the first folder. Returns the page's path."""
    folders = open_folders(paths)
    try:
        _write(folders, paths[0])
    except OSError as error:
        raise UserError(f"{error.filename or paths[0]}: {error.strerror}") from None
    return paths[0].resolve() / REPORT


def _write(folders: Sequence[Folder], home: Path) -> None:
    shown = folders[:MOST_SECTIONS]
    sections = []
    for place, folder in enumerate(shown, 1):
        exports = home / EXPORTS / (f"{place}-{slug(folder.name)}" if place > 1 else "")
        exports.mkdir(parents=True, exist_ok=True)
        sections.append(section := RunSection(folder, 1 / len(shown), exports))
        write_files(exports, section.plots, section.data)
        if section.trials:
            write_files(exports / "trials", section.trials.plots, section.trials.data)
    comparison = _compare(folders, sections) if len(folders) > 1 else None
    if comparison:
        write_files(home / EXPORTS / "comparison", comparison.plots, comparison.data)
    page = render(
        "report.html", folders=folders, sections=sections, home=home, comparison=comparison
    )
    write_atomically(home / REPORT, page)


def _compare(folders: Sequence[Folder], sections: Sequence[RunSection]) -> ComparisonSection:
    pools = pools_of(folders)
    methods = [method_of(pool, hue) for hue, pool in enumerate(pools)]
    from_bags = {section.folder.name: section.runs for section in sections}
    for pool, method in zip(pools, methods, strict=True):
        for folder in pool:
            method.runs.update(from_bags.get(folder.name, {}))
    runs = {method.label: _evolved(pool) for pool, method in zip(pools, methods, strict=True)}
    pooled = len(pools) < len(folders)
    note = "Folders that differ only in their seeds count as runs of one method." * pooled
    return compare("all", "Comparison", note, methods, list(_races(methods, runs)))


def _evolved(pool: Sequence[Folder]) -> list[RunSummary]:
    summaries = [folder.summary for folder in pool if isinstance(folder.summary, EvolveSummary)]
    return [run for summary in summaries for run in summary.runs if run.curve]


def _races(methods: Sequence[Method], runs: dict[str, list[RunSummary]]) -> Iterator[Plot]:
    for count, rivals in enumerate(by_world(methods), 1):
        lines = [
            over_runs(rival.label, runs[rival.label], "held_out", rival.hue)
            for rival in rivals
            if runs[rival.label]
        ]
        if len(lines) > 1:
            svg = line_plot(lines, "Simulations", score_axis(rivals[0].minimised))
            caption = "Held-out score against the budget spent: median and quartiles of the runs"
            yield Plot(f"all-curves-{count}", caption, svg)
