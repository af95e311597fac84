"""A floor and its walls, for the model, the guard and every display alike. It needs no Numba."""

from geese_swarm.rooms.loading import load_room
from geese_swarm.rooms.obstacles import Obstacle, Position
from geese_swarm.rooms.room import Room

__all__ = ["Obstacle", "Position", "Room", "load_room"]
