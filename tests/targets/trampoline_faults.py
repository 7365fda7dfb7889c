"""Programs that crash some releases of Python once their functions are named."""
import gc
import os
import sys
import threading
import time


def leave_daemons():
    def doze():
        while True:
            time.sleep(0.0001)

    for _ in range(8):
        threading.Thread(target=doze, daemon=True).start()
    time.sleep(0.02)


def new_functions():
    functions = [eval(f"lambda: {number}") for number in range(60)]
    assert [function() for function in functions] == list(range(60))
    return functions


def fork_and_collect():
    inherited = new_functions()
    if os.fork():
        sys.exit(os.wait()[1] != 0)
    for _ in range(3):
        new_functions()
        gc.collect()
    assert inherited[7]() == 7


def run_from_latin_1_path():
    assert eval(compile("len('a')", "caf\udce9.py", "eval")) == 1


globals()[sys.argv[1]]()
