"""Runs in the student's Python, and makes it see only the AMD cards that it has code for.

    pick_amd_card.py TARGET COUNT FILE HEADING

HIP's numbers need not follow the PCI bus, and on Windows the integrated GPU is often number 0.
Each number is tried in a process of its own, because asking about that GPU can crash.
"""

import os
import subprocess
import sys
from pathlib import Path

VARIABLE = "HIP_VISIBLE_DEVICES"
QUESTION = "import torch; print(torch.cuda.get_device_properties(0).gcnArchName)"


def target_of(number: int) -> str:
    variables = {**os.environ, VARIABLE: str(number)}
    variables.pop("CUDA_VISIBLE_DEVICES", None)  # PyTorch for ROCm obeys this one too
    try:
        answer = subprocess.run(
            [sys.executable, "-c", QUESTION], env=variables, stdout=subprocess.PIPE, timeout=300
        )
    except subprocess.TimeoutExpired:
        return ""
    last_line = answer.stdout.decode(errors="replace").strip().rpartition("\n")[2]
    return last_line.partition(":")[0]  # as in "gfx90a:sramecc+:xnack-"


def main(target: str, count: str, file: str, heading: str) -> None:
    numbers = ",".join(str(number) for number in range(int(count)) if target_of(number) == target)
    if numbers:
        setting = f"import os; os.environ.setdefault({VARIABLE!r}, {numbers!r})"
        Path(file).write_text(f"{heading}\n{setting}\n", encoding="ascii")
    else:  # the test that follows says why, and the next run looks again
        Path(file).unlink(missing_ok=True)
        print(f"No {target} card answered.")


if __name__ == "__main__":
    main(*sys.argv[1:])
