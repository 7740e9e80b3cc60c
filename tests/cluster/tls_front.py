"""The engine's socket behind TLS on loopback, as docker-in-docker offers it."""

import select
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress

from docker.tls import TLSConfig

_MAKE_KEYS = (
    "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=engine "
    "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
)


@contextmanager
def tls_front(path, folder):
    """Yields its address and a client's settings. It admits no client without the same key."""
    subprocess.run(_MAKE_KEYS.split(), cwd=folder, check=True, capture_output=True)
    cert, key = str(folder / "cert.pem"), str(folder / "key.pem")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
    context.load_cert_chain(cert, key)
    context.verify_mode = ssl.CERT_REQUIRED
    # Like the engine, it takes the end of the client's input for a half-close.
    context.options |= ssl.OP_IGNORE_UNEXPECTED_EOF

    def carry(client):
        with (
            suppress(OSError),
            context.wrap_socket(client, server_side=True) as near,
            socket.socket(socket.AF_UNIX) as far,
        ):
            far.connect(path)
            sinks = {near: far, far: near}
            while True:
                source = select.select(list(sinks), [], [])[0][0]
                if data := source.recv(1 << 16):
                    sinks[source].sendall(data)
                elif source is far:
                    return
                else:
                    sinks.pop(near).shutdown(socket.SHUT_WR)

    def serve(listener):
        with suppress(OSError):
            while True:
                threading.Thread(target=carry, args=[listener.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        try:
            url = f"https://127.0.0.1:{listener.getsockname()[1]}"
            yield url, TLSConfig((cert, key), cert, verify=True)
        finally:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
