"""RViz, as a process of a plan."""

import yaml

from geese_swarm.core.files import read_text, shipped, write_atomically
from geese_swarm.ros.bringup.plan import Process
from geese_swarm.ros.run import Run

LAYOUT = "swarm.rviz"
_PIXELS_ACROSS = 680


def rviz_process(run: Run) -> Process:
    """Leaves the layout in the run's folder, zoomed to its arena. Closing RViz ends no run."""
    layout = yaml.safe_load(read_text(shipped("config") / LAYOUT))
    x0, y0, x1, y1 = run.task.bounds
    view = {"Scale": _PIXELS_ACROSS / max(x1 - x0, y1 - y0), "X": (x0 + x1) / 2, "Y": (y0 + y1) / 2}
    layout["Visualization Manager"]["Views"]["Current"] |= view
    layout["Visualization Manager"]["Global Options"]["Fixed Frame"] = run.frame
    write_atomically(run.folder / LAYOUT, yaml.safe_dump(layout, sort_keys=False))
    return Process("RViz", "rviz2", ["-d", str(run.folder / LAYOUT)], "carry_on", package="rviz2")
