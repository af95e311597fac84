"""Writing the report, and its figures and data as files beside it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import write_atomically
from geese_swarm.core.workers import ONE_THREAD, Show, Workers
from geese_swarm.reporting.comparison import Method, by_world, distinct
from geese_swarm.reporting.figures import line_plot
from geese_swarm.reporting.pages import (
    ComparisonSection,
    Plot,
    compare,
    render,
    slug,
    stem_of,
    write_files,
)
from geese_swarm.reporting.report.baseline import random_search
from geese_swarm.reporting.report.curves import over_runs, score_axis
from geese_swarm.reporting.report.folders import Folder, method_of, open_folders, pools_of
from geese_swarm.reporting.report.headline import Headline
from geese_swarm.reporting.report.section import RunSection
from geese_swarm.storage.folder import EvolveSummary, RunSummary

REPORT, EXPORTS = "report.html", "report"
#: Later folders are compared, but get no replay and no section.
MAX_SECTIONS = 8


def write_report(
    paths: Sequence[Path],
    baseline: int | None = None,
    workers: Workers = ONE_THREAD,
    show: Show = lambda step, share: None,
) -> Path:
    """Into the first folder. Returns the page's path. `baseline` limits its random searches."""
    folders, home = open_folders(paths), paths[0]
    shown, sections = folders[:MAX_SECTIONS], []

    def advance(step: str, stage: int, place: int, share: float) -> None:
        show(step, (stage + (place + share) / len(shown)) / 2)

    try:
        for place, folder in enumerate(shown):
            advance("replays and figures", 0, place, 0)
            exports = home / EXPORTS / (f"{place + 1}-{slug(folder.name)}" if place else "")
            explaining = partial(advance, "explaining the champion", 0, place)
            sections.append(_section(folder, 1 / len(shown), exports, workers, explaining))
        # Random search takes longer than all the rest, so the page is first written without it.
        write_page = _page_writer(folders, sections, home)
        write_page(headlines := [section.headline(lambda: None) for section in sections])
        for place, section in enumerate(sections):
            searching = partial(advance, f"{REPORT} can be opened; random search", 1, place)
            spent = section.folder, section.simulations
            search = partial(random_search, *spent, baseline, workers, searching)
            headlines[place] = section.headline(search)
        write_page(headlines)
    except OSError as error:
        raise UserError(f"{error.filename or home}: {error.strerror}") from None
    return home.resolve() / REPORT


def _section(
    folder: Folder, share: float, exports: Path, workers: Workers, show: Callable[[float], None]
) -> RunSection:
    exports.mkdir(parents=True, exist_ok=True)
    section = RunSection(folder, share, exports)
    section.explain(workers, show)
    write_files(exports, section.plots, section.data)
    if section.trials:
        write_files(exports / "trials", section.trials.plots, section.trials.data)
    return section


def _page_writer(
    folders: Sequence[Folder], sections: Sequence[RunSection], home: Path
) -> Callable[[list[Headline]], None]:
    comparison = _compare(folders, sections) if len(folders) > 1 else None
    if comparison:
        write_files(home / EXPORTS / "comparison", comparison.plots, comparison.data)
    stems = distinct([stem_of(section.folder.path) for section in sections], "{}-{}")
    parts = {"sections": sections, "stems": stems, "comparison": comparison}
    page = partial(render, "report.html", folders=folders, home=home, **parts)
    return lambda headlines: write_atomically(home / REPORT, page(headlines=headlines))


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
