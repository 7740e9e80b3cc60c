"""Two ends that talk over plain TCP. Usage: chatter.py serve PORT... | chatter.py HABITS HOST:PORT

A client logs how each exchange went. Its habit is how it ends one.
"""

import socket
import socketserver
import sys
import threading
import time


class Answer(socketserver.StreamRequestHandler):
    def handle(self):
        for _ in self.rfile:
            time.sleep(0.05)
            self.wfile.write(b"pong\n")


def exchange(connection, habit):
    connection.sendall(b"ping\n")
    if habit == "half-close":
        connection.shutdown(socket.SHUT_WR)
    if habit == "give-up":
        connection.shutdown(socket.SHUT_RDWR)
        return "left"
    began = time.monotonic()
    if not connection.recv(5):
        return "lost"
    if habit == "polite":
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1)
    return "slow" if time.monotonic() - began > 0.6 else "quick"


def talk(habit, peer):
    host, port = peer.split(":")
    while True:
        try:
            with socket.create_connection((host, int(port)), 10) as connection:
                print(peer, exchange(connection, habit), flush=True)
                while habit == "stay":
                    print(peer, exchange(connection, habit), flush=True)
        except OSError:
            pass
        time.sleep(0.1)


if sys.argv[1] == "serve":
    for port in sys.argv[2:]:
        server = socketserver.ThreadingTCPServer(("0.0.0.0", int(port)), Answer)
        threading.Thread(target=server.serve_forever).start()
else:
    for habit in sys.argv[1].split(","):
        threading.Thread(target=talk, args=(habit, sys.argv[2])).start()
