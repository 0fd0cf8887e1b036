"""Take a port, and run the app on it."""

import errno
import ipaddress
import socket
from typing import TYPE_CHECKING

from grounding._inventory import InputError

if TYPE_CHECKING:
    from fastapi import FastAPI

# Longer than clients keep an idle connection, so that it is never the proxy that closes one in use.
_IDLE_SECONDS = 75
_SHUTDOWN_SECONDS = 10


def listen(host: str, port: int, *, has_key: bool) -> socket.socket:
    """Judges the address that the host stands for, not its name."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        if not has_key and not ipaddress.ip_address(address[0]).is_loopback:
            raise InputError(f"Other machines can reach {host}, so it needs a key. Set GROUNDING_API_KEY.")
        listener = socket.create_server(address[:2], family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Stop what holds it, or give another --port.") from None
        raise InputError(
            f"Cannot listen on {host!r}, port {port}: {error}. Check --host and --port."
        ) from None
    # Connections inherit this. Without it, each small write waits for the client's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/v1"


def run(app: "FastAPI", listener: socket.socket) -> None:
    import uvicorn

    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # A query string can hold a key.
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    uvicorn.Server(config).run([listener])
