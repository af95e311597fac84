"""Programs that took turns on the floor, compared episode by episode."""

from geese_swarm.reporting.comparison import Figures, Method
from geese_swarm.reporting.pages import ComparisonSection, compare
from geese_swarm.reporting.report.folders import Folder
from geese_swarm.storage.folder import SwarmSummary

_LEGEND = "Scores are mean ± standard deviation (least to greatest). Each trial is one run."


def compare_trials(folder: Folder, summary: SwarmSummary) -> ComparisonSection | None:
    trials: dict[str, dict[int, Figures]] = {}
    unfair = []
    for number, episode in enumerate(summary.episodes, 1):
        if episode.program is None:
            continue
        runs = trials.setdefault(episode.program, {})
        if not episode.counts:
            unfair.append(f"{number} ({', '.join(episode.spoiled) or 'its round is not whole'})")
        else:
            figures = {"live": episode.score, "predicted": episode.predicted}
            runs[number] = {name: value for name, value in figures.items() if value is not None}
    if len(trials) < 2:
        return None
    methods = [
        Method(label, folder.config, folder.task.minimised, runs, hue=hue)
        for hue, (label, runs) in enumerate(trials.items())
    ]
    note = f"Left out: episode {', '.join(unfair)}."
    section = compare("trials", "The programs on trial", note * bool(unfair), methods)
    rows = [
        {"episode" if k == "seed" else k: v for k, v in r.items()} for r in section.data["runs"]
    ]
    return section._replace(legend=_LEGEND, data=section.data | {"runs": rows})
