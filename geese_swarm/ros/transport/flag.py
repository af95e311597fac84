"""A flag that a signal handler may raise."""


class Flag:
    """It takes no lock. With `threading.Event`, a second signal inside `set` deadlocks, and a dying
    `ros2 launch` sends a burst of them.
    """

    def __init__(self) -> None:
        self._raised = False

    def set(self) -> None:
        self._raised = True

    def is_set(self) -> bool:
        return self._raised
