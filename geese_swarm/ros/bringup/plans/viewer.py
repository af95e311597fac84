"""RViz, as a process of a plan."""

import yaml

from geese_swarm.core.files import read_text, shipped, write_atomically
from geese_swarm.ros.bringup.plan import Process, ros_arguments
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.network import split_namespace

LAYOUT = "swarm.rviz"
_PIXELS_ACROSS = 680


def rviz_process(run: Run, executable: str) -> Process:
    """Leaves the layout in the run's folder, zoomed to its arena. The run outlives RViz."""
    layout = yaml.safe_load(read_text(shipped("config") / LAYOUT))
    x0, y0, x1, y1 = run.task.bounds
    view = {"Scale": _PIXELS_ACROSS / max(x1 - x0, y1 - y0), "X": (x0 + x1) / 2, "Y": (y0 + y1) / 2}
    layout["Visualization Manager"]["Views"]["Current"] |= view
    layout["Visualization Manager"]["Global Options"]["Fixed Frame"] = run.frame
    write_atomically(run.folder / LAYOUT, yaml.safe_dump(layout, sort_keys=False))
    arguments = ["-d", str(run.folder / LAYOUT), *ros_arguments(), "--ros-args"]
    for topic in "/markers", "/map":
        arguments += "-r", f"{topic}:={split_namespace()[0]}{topic}"
    return Process("RViz", "rviz2", arguments, "carry_on", executable)
