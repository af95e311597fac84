"""Keeping a simulated swarm to itself: on loopback, and alone in its ROS domain."""

import os
import socket
import sys
from importlib.util import find_spec

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import shipped

_DOMAINS = range(102)  # higher ones can collide with Linux's ephemeral ports


def require_ros() -> None:
    if not find_spec("rclpy"):
        raise UserError("no ROS 2 here: source one, or install geese_swarm with the extra [jazzy]")


def floor_environment() -> dict[str, str]:
    """Fast DDS's defaults for real robots, unless the user has chosen others.

    Its shared memory can deadlock, and a send that waits for Wi-Fi would hold up the guard.
    """
    name = "FASTDDS_BUILTIN_TRANSPORTS"
    return {name: os.environ.get(name) or "UDPv4?non_blocking=true"}


def loopback_environment() -> dict[str, str]:
    """Overrides every variable by which ROS could reach another machine."""
    profile = str(shipped("config") / "dds" / "loopback.xml")
    return {
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",  # any other would ignore the profile
        "FASTRTPS_DEFAULT_PROFILES_FILE": profile,
        "FASTDDS_DEFAULT_PROFILES_FILE": profile,
        "SKIP_DEFAULT_XML_FILE": "1",
        "FASTDDS_ENVIRONMENT_FILE": "",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # that is, as the profile says
        "ROS_LOCALHOST_ONLY": "",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        "ROS2_EASY_MODE": "",
    }


def claim_domain() -> tuple[int, socket.socket]:
    """A ROS domain with no other simulated swarm in it, held until the socket is closed.

    Two swarms in one domain would steer each other's robots.
    """
    chosen = os.environ.get("ROS_DOMAIN_ID", "").strip()
    if chosen and not (chosen.isdecimal() and int(chosen) <= 232):
        raise UserError(f"ROS_DOMAIN_ID should be a whole number from 0 to 232, not {chosen!r}")
    for domain in [int(chosen)] if chosen else _DOMAINS:
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0geese_swarm/domain/{domain}")  # an abstract name dies with its process
        except OSError:
            claim.close()
            continue
        if domain and not chosen:
            print(
                f"Another swarm is running, so this one uses ROS_DOMAIN_ID={domain}.",
                file=sys.stderr,
            )
        return domain, claim
    raise UserError(f"another swarm is running in ROS domain {domain}; set another ROS_DOMAIN_ID")
