"""`gazebo ARGUMENTS...`: `gz sim`, which left to itself can outlive the launch that started it."""

import os
import signal
import subprocess
from contextlib import suppress

from geese_swarm.ros.host import Host


def start(host: Host, arguments: list[str]) -> None:
    host.connect(loopback=True)
    host.node("gazebo_window" if "-g" in arguments else "gazebo")
    gazebo = subprocess.Popen(["gz", "sim", *arguments], start_new_session=True)

    def watch() -> None:
        if (code := gazebo.poll()) is not None:
            host.stop(f"Gazebo exited with code {code}" if code else None)

    def end() -> None:
        with suppress(ProcessLookupError):  # it keeps nothing that is worth waiting for
            os.killpg(gazebo.pid, signal.SIGKILL)
        gazebo.wait()

    host.every(0.2, watch)
    host.closing.callback(end)
