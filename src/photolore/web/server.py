"""Listening on a port."""

import socket

import uvicorn

from photolore.errors import PhotoloreError
from photolore.web.app import create_app
from photolore.web.site import Site

DEFAULT_PORT = 8765


def listen(host: str, port: int | None) -> socket.socket:
    """With no port: the usual one, or any that is free if that is taken."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for tried in [DEFAULT_PORT, 0] if port is None else [port]:
        try:
            listener = socket.create_server((host, tried), family=family)
        except OSError as error:
            problem = error
            continue
        # Accepted sockets inherit this. Without it each small reply waits 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    raise PhotoloreError(
        f"Cannot listen on {host}, port {port or DEFAULT_PORT}: {problem.strerror}. "
        "Choose another --port or --host."
    )


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def create_server(site: Site) -> uvicorn.Server:
    """Start it with `.run([listener])`."""
    config = uvicorn.Config(
        create_app(site),
        log_level="warning",
        access_log=False,  # it would hold the token and every search
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)
