"""A SOCKS5 proxy on 127.0.0.1, which relays only to one local port."""

import os
import socket
import threading
from contextlib import contextmanager
from socketserver import StreamRequestHandler, TCPServer

DOMAIN_NAME = 3


@contextmanager
def socks_proxy(monkeypatch, scheme, port):
    """Make it the only proxy in the environment. Yields the hosts that it is asked for."""
    hosts = []

    class Handler(StreamRequestHandler):
        def handle(self):
            read = self.rfile.read
            read(read(2)[1])
            self.wfile.write(b"\5\0")
            kind = read(4)[3]
            hosts.append(read(read(1)[0] if kind == DOMAIN_NAME else 4 if kind == 1 else 16))
            read(2)
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", port)) as upstream:
                upstream.sendall(b"".join(iter(self.rfile.readline, b"\r\n")) + b"\r\n")
                self.wfile.writelines(iter(lambda: upstream.recv(4096), b""))

    with TCPServer(("127.0.0.1", 0), Handler) as server:
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{server.server_address[1]}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield hosts
        server.shutdown()
