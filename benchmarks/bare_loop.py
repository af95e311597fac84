"""The least that a lock-step swarm can do: a pose out and a command back for each robot."""

import os
import sys
import time

from geese_swarm.ros.transport.network import loopback_environment


def ticks_a_second(robots: int, seconds: float) -> float:
    import rclpy
    from geometry_msgs.msg import PoseStamped, Twist
    from rclpy.experimental import EventsExecutor
    from rclpy.task import Future

    rclpy.init()
    executor, simulation = EventsExecutor(), rclpy.create_node("simulation")
    pose, command, outlets = PoseStamped(), Twist(), []
    answers, began, done = 0, 0.0, Future()

    def tick() -> None:
        for outlet in outlets:
            outlet.publish(pose)

    def on_command(_: Twist) -> None:
        nonlocal answers
        answers += 1
        if answers % robots == 0:
            tick() if time.monotonic() - began < seconds else done.set_result(None)

    for name in (f"robot_{number}" for number in range(robots)):
        node = rclpy.create_node(
            "robot", namespace=name, enable_rosout=False, start_parameter_services=False
        )
        back = node.create_publisher(Twist, "cmd_vel", 10)
        node.create_subscription(PoseStamped, "pose", lambda _, to=back: to.publish(command), 10)
        outlets.append(simulation.create_publisher(PoseStamped, f"/{name}/pose", 10))
        simulation.create_subscription(Twist, f"/{name}/cmd_vel", on_command, 10)
        executor.add_node(node)
    executor.add_node(simulation)
    time.sleep(1)
    began = time.monotonic()
    tick()
    executor.spin_until_future_complete(done, 10 * seconds)
    return answers / robots / (time.monotonic() - began)


if __name__ == "__main__":
    os.environ.update(loopback_environment())
    print(ticks_a_second(int(sys.argv[1]), float(sys.argv[2])))
