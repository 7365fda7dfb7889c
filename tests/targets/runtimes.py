"""runtimes.py THREADS [STEPS]: the threads share the steps, which all need the GIL."""
import os
import sys
import threading


def leaf():
    return sum([i * i for i in range(20000)])


def middle(steps):
    for _ in range(steps):
        sorted([0], key=callback)


def callback(_):
    return leaf()


count = int(sys.argv[1])
steps = int(sys.argv[2]) if len(sys.argv) > 2 else 300
threads = [threading.Thread(target=middle, args=(steps // count,)) for _ in range(count)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(f"pid={os.getpid()}")
