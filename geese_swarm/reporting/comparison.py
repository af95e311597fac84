"""Methods side by side: what their runs scored, what they cost, and whether they differ."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

from geese_swarm.config import Config
from geese_swarm.experiments.statistics import (
    MAX_METHODS_IN_PAIRS,
    Descriptives,
    Difference,
    differences,
)
from geese_swarm.reporting.tables import TextTable, number
from geese_swarm.storage.champion import Champion
from geese_swarm.storage.folder import RunSummary, SwarmSummary

SIGNIFICANCE = 0.05
SCORES = ("train", "held_out", "live")
#: A swarm's live score is the mean of so many of its last episodes.
LAST_EPISODES = 5
_EQUAL_BUDGETS = 0.8  # the least ratio of what two methods spent
COSTS = ("simulations", "cpu_seconds", "peak_memory_mb")
HEADINGS = {
    "hit_rate": "Hit rate",
    "live": "Live",
    "predicted": "Predicted",
    "train": "Training",
    "held_out": "Held out",
    "simulations": "Simulations",
    "cpu_seconds": "CPU s",
    "peak_memory_mb": "Peak MB",
    "rules": "Rules",
    "silent_score": "Score without signals and cues",
}

LEGEND = (
    "Scores are mean ± standard deviation (least to greatest) over the runs; costs are means for "
    "one run, whose budget is its simulations. Held-out episodes played no part in evolution or in "
    "choosing a champion. Where all episodes are alike, held out is the champion's score."
)
_LIVE_LEGEND = (
    f" Live is what a swarm scored in its last {LAST_EPISODES} episodes, and predicted is what its "
    "robots expected of them. A champion is held out in the world as its run ended."
)


_TOO_FEW = "too few runs to tell"
_MAX_NAMED, _MAX_OUTCOMES = 3, 4
_LIMITS = "budget", ".generations"
_WORLD = "task.", "reality.", "event", "swarm.events"

Figures = dict[str, float]


class Method(NamedTuple):
    """One configuration, and the figures of each of its runs."""

    label: str
    config: Config
    minimised: bool
    runs: dict[int, Figures]  # by seed
    planned: int = 0
    hit: float | None = None  # the held-out score that counts as a hit
    published: Mapping[str, float] = {}
    hue: int = 0  # the same in every figure
    columns: Mapping[str, Any] = {}  # what sets it apart, for CSV

    def values(self, measure: str) -> list[float]:
        return [run[measure] for run in self.runs.values() if measure in run]

    def summary(self) -> dict[str, float | None]:
        """Each measure's mean under its own name, and the rest of its spread as `name_sd` etc."""
        figures: dict[str, float | None] = {}
        if self.hit is not None and (scores := self.values("held_out")):
            hits = [score <= self.hit if self.minimised else score >= self.hit for score in scores]
            figures["hit_rate"] = sum(hits) / len(hits)
        for measure in measures([self]):
            for name, value in Descriptives.of(self.values(measure))._asdict().items():
                figures[f"{measure}_{name}".removesuffix("_mean")] = value
        return figures


class Significance(NamedTuple):
    measure: str
    difference: Difference
    verdict: str


def figures_of(run: RunSummary) -> Figures:
    return run.model_dump(include={*SCORES, *COSTS, "rules"}, exclude_none=True) | run.details


def swarm_figures(summary: SwarmSummary, champion: Champion | None) -> Figures:
    figures: Figures = {}
    if last := summary.counted[-LAST_EPISODES:]:
        figures["live"] = fmean(episode.score for episode in last)
    if predicted := [episode.predicted for episode in last if episode.predicted is not None]:
        figures["predicted"] = fmean(predicted)
    if simulations := sum(robot.simulations for robot in summary.robots):
        figures["simulations"] = simulations
    return figures | champion_figures(champion)


def champion_figures(champion: Champion | None) -> Figures:
    if not champion:
        return {}
    own = champion.model_dump(include={"train", "held_out", "rules"}, exclude_none=True)
    return own | champion.details


def legend(methods: Sequence[Method]) -> str:
    return LEGEND + _LIVE_LEGEND * any(method.values("live") for method in methods)


def heading(measure: str) -> str:
    return HEADINGS.get(measure) or measure.replace("_", " ").capitalize()


def measures(methods: Sequence[Method]) -> list[str]:
    found = {name: None for method in methods for run in method.runs.values() for name in run}
    return list({name: None for name in HEADINGS if name in found} | found)


def distinct(labels: Sequence[str], form: str = "{} ({})") -> list[str]:
    """With a number after each label that repeats."""
    counts = Counter(labels)
    return [form.format(name, n) if counts[name] > 1 else name for n, name in enumerate(labels, 1)]


def world_of(config: Config) -> str:
    """Equal for two configs if the same program would get the same score in both."""
    unscored = {f"task.{name}" for name in config.task.search_only}
    world = {path: value for path, value in config.by_path().items() if path.startswith(_WORLD)}
    return json.dumps({path: world[path] for path in sorted(world.keys() - unscored)})


def settings_of(config: Config) -> dict[str, Any]:
    """Equal for two configs that differ in their seeds alone."""
    return config.by_path() | {"seed": None, "runs": None, "seeds": None}


def by_world(methods: Sequence[Method]) -> list[list[Method]]:
    worlds: dict[str, list[Method]] = {}
    for method in methods:
        if method.runs:
            worlds.setdefault(world_of(method.config), []).append(method)
    return list(worlds.values())


def findings(methods: Sequence[Method]) -> list[Significance]:
    """Tests of the scores, only ever between methods that ran in the same world."""
    return [
        Significance(measure, difference, _verdict(difference, rivals[0].minimised))
        for rivals in by_world(methods)
        if len(rivals) > 1
        for measure in _scores_that_differ(rivals)[::-1]
        for difference in differences(
            {rival.label: rival.values(measure) for rival in rivals},
            partial(_equal_budgets, {rival.label: rival for rival in rivals}),
        )
    ]


def _equal_budgets(methods: Mapping[str, Method], *labels: str) -> bool:
    """They spent about as much, or only a common budget limited them, or one has no budget."""
    pair = [methods[label] for label in labels]
    if not all(method.values("simulations") for method in pair):
        return True
    least, most = sorted(fmean(method.values("simulations")) for method in pair)
    limits = [
        {path: value for path, value in method.config.by_path().items() if path.endswith(_LIMITS)}
        for method in pair
    ]
    same_limit = limits[0] == limits[1] and sum(map(bool, limits[0].values())) == 1
    return least >= _EQUAL_BUDGETS * most or same_limit


def _scores_that_differ(methods: Sequence[Method]) -> Sequence[str]:
    """Where every episode is the same, the held-out score repeats the training score."""
    runs = [run for method in methods for run in method.runs.values() if "train" in run]
    return SCORES[1:] if all(run["train"] == run.get("held_out") for run in runs) else SCORES


def _verdict(difference: Difference, minimised: bool) -> str:
    if difference.corrected_p >= SIGNIFICANCE:
        enough = difference.least_p < SIGNIFICANCE
        return "no significant difference" if enough else _TOO_FEW
    if difference.larger is None:
        return "they differ"
    return f"{difference.methods[(difference.larger > 0.5) == minimised]} is better"


def outcome(methods: Sequence[Method], found: Sequence[Significance]) -> str:
    """For each world, a sentence on which method scored best and whether that is significant."""
    worlds = [rivals for rivals in by_world(methods) if len(rivals) > 1]
    if not worlds:
        several = sum(bool(method.runs) for method in methods) > 1
        return "No two of these ran in the same world, so none is tested against another." * several
    sentences = [_outcome_among(rivals, found) for rivals in worlds[:_MAX_OUTCOMES]]
    if (more := len(worlds) - _MAX_OUTCOMES) > 0:
        sentences.append(f"The tests below cover {more} more world{'s' * (more > 1)}.")
    return " ".join(filter(None, sentences))


def _outcome_among(rivals: Sequence[Method], found: Sequence[Significance]) -> str:
    measure = "live" if all(rival.values("live") for rival in rivals) else "held_out"
    means = {rival.label: fmean(rival.values(measure)) for rival in rivals if rival.values(measure)}
    if len(means) < 2:
        return ""
    best, *others = sorted(means, key=means.__getitem__, reverse=not rivals[0].minimised)
    tests = {frozenset(each.difference.methods): each for each in found if each.measure == measure}
    groups: dict[str, list[str]] = {}
    for other in others:
        test = tests.get(frozenset((best, other)))
        if not test and len(rivals) > MAX_METHODS_IN_PAIRS:
            clause = "is not tested against"
        elif not test or test.verdict == _TOO_FEW:
            clause = "there are too few runs to tell it from"
        elif test.verdict == f"{best} is better":
            clause = "is significantly better than"
        else:
            clause = "is not significantly better than"
        budget = ", on another budget" * bool(test and not test.difference.like_for_like)
        groups.setdefault(clause, []).append(f"{other} ({number(means[other])}{budget})")
    clauses = [
        f"{'it ' * clause.startswith('is')}{clause} {', '.join(names[:_MAX_NAMED])}"
        + f" and {len(names) - _MAX_NAMED} more" * (len(names) > _MAX_NAMED)
        for clause, names in groups.items()
    ]
    score = "live" if measure == "live" else "held-out"
    return f"{best} has the best mean {score} score, {number(means[best])}; {'; '.join(clauses)}."


def results_table(methods: Sequence[Method]) -> TextTable:
    summaries = [method.summary() for method in methods]
    columns = [
        ("Method", [method.label for method in methods]),
        ("Runs", [_runs(method) for method in methods]),
    ]
    published = [_published_measure(name) for method in methods for name in method.published]
    for measure in dict.fromkeys(["hit_rate", *measures(methods), *published]):
        ours = [_ours(measure, summary) for summary in summaries]
        theirs = [_theirs(measure, method.published) for method in methods]
        name = heading(measure)
        columns += [(name, ours), (f"{name}, published", theirs)]
    header, cells = zip(*(column for column in columns if any(column[1])), strict=True)
    return TextTable(list(header), [list(row) for row in zip(*cells, strict=True)])


def _runs(method: Method) -> str:
    done = len(method.runs)
    return f"{done} of {method.planned}" if done < method.planned else str(done)


def _ours(measure: str, summary: Mapping[str, Any]) -> str:
    if measure not in summary:
        return ""
    text = _shown(measure, summary[measure])
    low, high = summary.get(f"{measure}_min", 0), summary.get(f"{measure}_max", 0)
    if measure in COSTS or low == high:
        return text
    deviation = (
        f" ± {number(summary[f'{measure}_sd'])}" if measure in (*SCORES, "predicted") else ""
    )
    return f"{text}{deviation} ({number(low)} to {number(high)})"


def _theirs(measure: str, published: Mapping[str, float]) -> str:
    return ", ".join(
        f"{name[len(measure) + 1 :]} {_shown(measure, value)}".strip()
        for name, value in published.items()
        if _published_measure(name) == measure
    )


def _shown(measure: str, value: float) -> str:
    return f"{value:.0%}" if measure == "hit_rate" else number(value)


def _published_measure(name: str) -> str:
    measure, _, statistic = name.rpartition("_")
    return measure if statistic in Descriptives._fields else name


def findings_table(found: Sequence[Significance]) -> TextTable:
    rows = [
        [
            heading(measure),
            verdict + " (unequal budgets)" * (not test.like_for_like),
            " vs ".join(test.methods) if len(test.methods) == 2 else _all(test.methods),
            test.test,
            f"{test.p:.2g}",
            "" if test.larger is None else f"{test.corrected_p:.2g}",
            "" if test.larger is None else f"{test.larger:.2f}",
        ]
        for measure, test, verdict in found
    ]
    return TextTable(["Score", "At the 5% level", "Methods", "Test", "p", "p (Holm)", "A12"], rows)


def _all(labels: Sequence[str]) -> str:
    return f"all {len(labels)}, from {labels[0]} to {labels[-1]}"


def method_records(methods: Sequence[Method]) -> Iterator[dict[str, Any]]:
    for method in methods:
        published = {f"published_{name}": value for name, value in method.published.items()}
        own = {
            "method": method.label,
            **method.columns,
            "task": method.config.task.name,
            "runs": len(method.runs),
        }
        yield own | method.summary() | published


def run_records(methods: Sequence[Method]) -> Iterator[dict[str, Any]]:
    for method in methods:
        for seed, run in method.runs.items():
            yield {"method": method.label, **method.columns, "seed": seed} | run


def finding_records(found: Sequence[Significance]) -> Iterator[dict[str, Any]]:
    for measure, test, verdict in found:
        yield {
            "measure": measure,
            "test": test.test,
            "methods": " vs ".join(test.methods),
            "statistic": test.statistic,
            "p": test.p,
            "p_holm": test.corrected_p,
            "a12": test.larger,
            "equal_budgets": test.like_for_like,
            "verdict": verdict,
        }
