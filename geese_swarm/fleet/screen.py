"""`geese console`: the operator's screen. It knows no ROS."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import DataTable, Footer, Static

from geese_swarm.fleet.file import Fleet
from geese_swarm.fleet.sketch import sketch
from geese_swarm.onboard.calibration.evidence import WALLS, walls_in
from geese_swarm.onboard.messages import Scene, Status, SwarmProgress
from geese_swarm.safety.guard import OPERATOR_STALE
from geese_swarm.safety.orders import OrderKind, Report

_COLUMNS = "robot", "guard", "pose", "link", "battery", "gen", "reason", "model", "program"
_STYLES = {"armed": "bold green", "disarmed": "yellow", "stopped": "bold red"}
_QUESTIONS: dict[OrderKind, str] = {
    "arm": "Is the floor clear? The robots will move.",
    "place": "Does every robot stand on its start pose?",
}


class RobotView(NamedTuple):
    report: Report | None = None  # the latest, however old
    age: float = math.inf  # of that report, in seconds
    status: Status | None = None
    note: str = ""  # why there is no report, if that is known


class FleetView(NamedTuple):
    robots: dict[str, RobotView] = {}
    arena: str = "no arena"
    scene: Scene | None = None
    progress: SwarmProgress | None = None
    outcome: str = ""  # of the latest order


class ConsoleApp(App[None]):
    TITLE = "geese console"
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    #headline { text-style: bold; }
    #robots { height: auto; max-height: 55%; }
    #below { height: 1fr; }
    #map { width: 1fr; height: 100%; }
    #details { width: 1fr; padding-left: 1; }
    #message.asking { background: $warning; color: black; text-style: bold; }
    """
    BINDINGS = [
        Binding("space", "order('stop')", "STOP", priority=True),
        Binding("a", "order('arm')", "Arm"),
        Binding("r", "order('release')", "Release"),
        Binding("p", "order('place')", "Place"),
        Binding("y", "answer(True)", show=False),
        Binding("n,escape", "answer(False)", show=False),
        Binding("q", "quit", "Quit"),
        Binding("ctrl+c", "order('stop')", show=False, priority=True),
    ]

    def __init__(
        self, fleet: Fleet, view: Callable[[], FleetView], order: Callable[[OrderKind], None]
    ) -> None:
        super().__init__()
        self._fleet, self._view, self._give_order = fleet, view, order
        self._asking: OrderKind | None = None
        self._table: DataTable[Text] = DataTable(id="robots", cursor_type="row", fixed_columns=1)
        self._parts = {name: Static(id=name) for name in ("headline", "map", "details", "message")}
        self._shown: dict[str, Text] = {}

    def compose(self) -> ComposeResult:
        yield self._parts["headline"]
        yield self._table
        yield Horizontal(self._parts["map"], self._parts["details"], id="below")
        yield self._parts["message"]
        yield Footer()

    def on_mount(self) -> None:
        for column in _COLUMNS:
            self._table.add_column(column, key=column)
        for name in self._fleet.names:
            self._table.add_row(*_cells(name, RobotView()), key=name)
        self.set_interval(0.25, self._draw)

    def action_order(self, action: OrderKind) -> None:
        self._asking = action if action in _QUESTIONS else None
        if not self._asking:
            self._give_order(action)
        self._draw()

    def action_answer(self, yes: bool) -> None:
        action, self._asking = self._asking, None
        if action and yes:
            self._give_order(action)
        self._draw()

    def _draw(self) -> None:
        view, table = self._view(), self._table
        robots = {name: view.robots.get(name, RobotView()) for name in self._fleet.names}
        for name, robot in robots.items():
            for column, cell in zip(_COLUMNS, _cells(name, robot), strict=True):
                if cell != table.get_cell(name, column):
                    table.update_cell(name, column, cell, update_width=True)
        poses = {
            name: it.report.pose for name, it in robots.items() if it.report and it.report.pose
        }
        chosen, size = self._fleet.names[table.cursor_row], self._parts["map"].size
        question = self._asking and f"{_QUESTIONS[self._asking]} Press y to {self._asking}, or n."
        texts = {
            "headline": _headline(view),
            "map": sketch(self._fleet, poses, view.scene, size.width, size.height),
            "details": Text("\n".join(_details(chosen, robots[chosen], view.progress))),
            "message": Text(question or view.outcome),
        }
        self._parts["message"].set_class(bool(question), "asking")
        for name, text in texts.items():
            if text != self._shown.get(name):  # a slow link should carry only what has changed
                self._parts[name].update(text)
        self._shown = texts


def _headline(view: FleetView) -> Text:
    parts = [view.arena]
    if scene := view.scene:
        predictions = view.progress.predicted[scene.episode :] if view.progress else []
        predicted = _number(predictions[0] if predictions else None)
        parts.append(
            f"episode {scene.episode + 1}: live {_number(scene.score)}, predicted {predicted}"
        )
    if view.progress and view.progress.returning:
        parts.append(f"returning: {', '.join(view.progress.returning)}")
    if view.progress and view.progress.awaited:
        parts.append(f"waiting for: {', '.join(view.progress.awaited)}")
    return Text(" | ".join(parts))


def _cells(name: str, robot: RobotView) -> list[Text]:
    report, status, cells = robot.report, robot.status, dict.fromkeys(_COLUMNS, Text("-"))
    cells |= {"robot": Text(name), "reason": Text(_reason(robot)[:40])}
    if report:
        heard = robot.age < OPERATOR_STALE
        cells["guard"] = Text(report.state, _STYLES[report.state]) if heard else Text("?", "red")
        cells["link"] = Text(f"{robot.age:.1f} s", "" if heard else "red")
        if report.pose:
            cells["pose"] = Text(" ".join(f"{value:+.2f}" for value in report.pose))
        if report.battery is not None:
            cells["battery"] = Text(f"{report.battery:.0%}", "red" * bool(report.low_battery))
    if status:
        cells["gen"] = Text(str(status.generations))
        cells["model"] = Text(_model(status)[:40] or "-")
        cells["program"] = Text(" ".join((status.program or "-").split())[:60])
    return list(cells.values())


def _details(name: str, robot: RobotView, progress: SwarmProgress | None) -> Iterable[str]:
    if progress and progress.scores:
        pairs = zip(
            progress.scores, [*progress.predicted, *[None] * len(progress.scores)], strict=False
        )
        scores = [f"{_number(score)}/{_number(predicted)}" for score, predicted in pairs]
        yield f"live/predicted: {'  '.join(scores[-6:])}"
    yield f"{name}: {_reason(robot) or 'ok'}"
    if status := robot.status:
        yield f"corrected model: {_model(status) or 'nothing'}"
        yield f"{'assigned ' * status.assigned}program: {status.program or 'none yet'}"


def _reason(robot: RobotView) -> str:
    report = robot.report
    if not report or robot.age > OPERATOR_STALE:
        return robot.note or "no answer"
    return report.unready or ("" if report.state != "armed" else report.reason)


def _model(status: Status) -> str:
    model = status.model | status.guess
    shown = {name: len(walls_in(model)) if name == WALLS else it for name, it in model.items()}
    return " ".join(f"{name}={_number(value)}" for name, value in shown.items())


def _number(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
    return "-" if value is None else str(value)
