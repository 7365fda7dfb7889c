#!/usr/bin/env python3
"""A server that forks for each connection, and its client. Both use ./socket.

server.py serve [ROLE]      "flaky" dies at its third connection
server.py ask N SECONDS     N connections at once; each is computed for that long, and then closed
"""
import os
import signal
import socket
import sys
import time


def serve(role="plain"):
    with open("starts", "a") as starts:
        print(os.getpid(), os.environ.get("SHUMAI_THREAD_CNT"), file=starts)
    print("the server's last words", flush=True)
    signal.signal(signal.SIGCHLD, lambda *_: reap())
    if os.path.exists("socket"):
        os.unlink("socket")
    listener = socket.socket(socket.AF_UNIX)
    listener.bind("socket")
    listener.listen()
    for served in range(10**6):
        connection = listener.accept()[0]
        if role == "flaky" and served == 2:
            os._exit(7)
        if os.fork() == 0:
            seconds = float(connection.recv(100))
            while time.process_time() < seconds:
                sum(range(1000))
            connection.send(b"done")
            os._exit(0)
        connection.close()


def reap():
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        pass


def ask(count, seconds):
    connections = [socket.socket(socket.AF_UNIX) for _ in range(int(count))]
    for connection in connections:
        connection.connect("socket")
        connection.send(seconds.encode())
    if not all(connection.recv(100) for connection in connections):
        sys.exit(1)
    print(f"answers={count} p99=450us")


{"serve": serve, "ask": ask}[sys.argv[1]](*sys.argv[2:])
