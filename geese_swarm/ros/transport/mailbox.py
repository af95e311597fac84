"""Messages between the processes of one robot, which no other computer or user can send."""

import os
import socket
import struct
import time
from collections.abc import Callable

from geese_swarm.core.errors import UserError
from geese_swarm.ros.transport.network import domain_id

#: Seconds between reads, for a process that answers at once.
READ_PERIOD = 0.01

_SENT_AT, _CREDENTIALS = struct.Struct("d"), struct.Struct("iII")
_LARGEST = 1 << 16
_OLDEST = 0.25  # seconds: one that had queued for longer must not pass for fresh


class Mailbox:
    """A Unix socket with an abstract name, which needs no disk and ends with its process."""

    def __init__(self, robot: str, role: str) -> None:
        self._prefix = f"\0geese_swarm/{domain_id()}/{robot}/"
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        try:
            self._socket.bind(self._prefix + role)
        except OSError:
            raise UserError(f"{robot}'s {role} is already running on this computer") from None
        self.handlers: dict[str, Callable[[bytes], None]] = {}
        #: The process that sent the message in hand.
        self.sender = 0

    def send(self, role: str, topic: str, data: bytes = b"") -> bool:
        """It never waits, so a message may be lost. Returns whether that process exists."""
        message = b"%b%b\0%b" % (_SENT_AT.pack(time.monotonic()), topic.encode(), data)
        try:
            self._socket.sendto(message, self._prefix + role)
        except OSError as error:
            return not isinstance(error, ConnectionRefusedError)
        return True

    def read(self) -> None:
        """Give each waiting message to its topic's handler."""
        for _ in range(100):  # so that a flood cannot hold up the caller
            try:
                message, [(_, _, credentials)], *_ = self._socket.recvmsg(
                    _LARGEST, socket.CMSG_SPACE(_CREDENTIALS.size)
                )
            except BlockingIOError:
                return
            self.sender, user, _ = _CREDENTIALS.unpack(credentials)
            if (
                user == os.getuid()
                and time.monotonic() - _SENT_AT.unpack_from(message)[0] < _OLDEST
            ):
                topic, _, data = message[_SENT_AT.size :].partition(b"\0")
                if handler := self.handlers.get(topic.decode()):
                    handler(data)
