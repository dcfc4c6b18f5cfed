"""A loopback TCP proxy that simulates network failures in front of a test server."""

import socket
import struct
import threading
from contextlib import suppress


class FaultProxy:
    """Discards the bytes of each direction whose `drops_` flag is set."""

    def __init__(self, target_port):
        self.drops_upstream = self.drops_downstream = False
        self._target_port, self._sockets = target_port, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept_connections, daemon=True).start()

    def drop_traffic(self):
        self.drops_upstream = self.drops_downstream = True

    def reset_connections(self, *, notify_server=True):
        """Abort the open connections, and forward later ones normally."""
        for client, server, is_reset in self._sockets[:]:
            is_reset.set()
            for connection in (client, server) if notify_server else (client,):
                with suppress(OSError):
                    connection.setsockopt(
                        socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                    )
                    connection.shutdown(socket.SHUT_RD)
                connection.close()
        self.drops_upstream = self.drops_downstream = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.reset_connections()

    def _accept_connections(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(("127.0.0.1", self._target_port))
                except ConnectionRefusedError:
                    client.close()
                    continue
                self._sockets.append((client, server, is_reset := threading.Event()))
                for route in (
                    (client, server, "drops_upstream"),
                    (server, client, "drops_downstream"),
                ):
                    threading.Thread(
                        target=self._copy_bytes, args=(*route, is_reset), daemon=True
                    ).start()

    def _copy_bytes(self, source, destination, drop_flag, is_reset):
        with suppress(OSError):
            while data := source.recv(65536):
                if not (getattr(self, drop_flag) or is_reset.is_set()):
                    destination.sendall(data)
        if not (getattr(self, drop_flag) or is_reset.is_set()):
            with suppress(OSError):
                destination.shutdown(socket.SHUT_WR)
