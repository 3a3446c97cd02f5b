"""A virus scanner that holds files, for any Python with this folder on its PYTHONPATH.

It refuses the wizard's every other rename and every tenth delete, as Windows would, and adds a
line to the file named by STANDIN_REFUSALS for each. After 100 refusals, one line of the wizard's is
left in peace, or an install of PyTorch would wait for ten minutes.
"""

import itertools
import os
import sys
from collections import Counter

EVERY = {"os.rename": 2, "os.remove": 10, "os.rmdir": 10}
counts = {event: itertools.count() for event in EVERY}
MOST_AT_ONE_LINE, refused_at = 100, Counter()
STANDARD = os.path.dirname(os.__file__)  # noqa: PTH120


def is_the_wizards(frame):
    while frame and is_standard(frame.f_code.co_filename):
        frame = frame.f_back
    return bool(frame) and frame.f_globals.get("__name__", "").startswith("gpu_wizard.")


def is_standard(path):
    return path.startswith(("<frozen", STANDARD)) and "site-packages" not in path


def line_that_asked(frame):
    while frame.f_code.co_name == "patiently" or is_standard(frame.f_code.co_filename):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def hold(event, arguments):
    if event not in EVERY or not is_the_wizards(frame := sys._getframe(1)):
        return
    line = line_that_asked(frame)
    if refused_at[line] < MOST_AT_ONE_LINE and not next(counts[event]) % EVERY[event]:
        refused_at[line] += 1
        with open(os.environ["STANDIN_REFUSALS"], "a") as record:  # noqa: PTH123
            print(event, file=record)
        error = PermissionError(13, "The file is being used by another process", arguments[0])
        error.winerror = 32
        raise error


sys.addaudithook(hold)
