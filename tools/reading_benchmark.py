"""What reading a huge or odd folder costs, as ratios to a usual project. Linux and macOS only.

    python -m tools.reading_benchmark

Each folder is the usual project with one thing added. The time is the least processor time of five
reads, with the files in the system's cache. The memory is the peak of Python's allocations.
"""

import json
import tempfile
import time
import tracemalloc
from pathlib import Path

from gpu_wizard.project.reading import read_project

WATCHED = ("numpy.float", "torch._six")
SCRIPT = "import os\nimport numpy as np\nimport torch\nfrom model import layers\n" + (
    '\n\ndef step(x, y):\n    """One step."""\n    return np.mean(x) + torch.sum(y)  # why\n' * 60
)
ENCODINGS = {
    "gbk": "训练模型并保存结果",
    "big5": "訓練模型並保存結果",
    "cp1251": "Обучение модели",
    "shift_jis": "モデルを訓練する",
    "utf-16": "训练模型",
}


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding)


def notebook(output_bytes):
    output = {"data": {"image/png": "A" * (output_bytes // 20)}}
    cell = {"cell_type": "code", "outputs": [output], "source": ["import torch\n", "train()"]}
    return json.dumps({"cells": [cell] * 20}, indent=1)


def usual(folder):
    """100 scripts of 300 lines, a list of 30 packages, a README and a notebook of 1 MB."""
    write(folder / "requirements.txt", "".join(f"package{n}==1.{n}\n" for n in range(30)))
    write(folder / "README.md", "## Install\n```\npip install -r requirements.txt\n```\n")
    write(folder / "demo.ipynb", notebook(10**6))
    write(folder / "model/layers.py", "")
    for number in range(100):
        write(folder / f"part{number % 10}/script{number}.py", SCRIPT)


def data_in_one_folder(folder):
    """100,000 data files in one folder"""
    for number in range(100_000):
        write(folder / f"data/{number}.jpg", "")


def data_in_classes(folder):
    """100,000 data files in 1,000 folders"""
    for number in range(100_000):
        write(folder / f"data/n{number % 1000}/{number}.txt", "")


def link_loops(folder):
    """1,000 link loops"""
    for number in range(500):
        (folder / f"up{number}").symlink_to(".")
        (folder / f"self{number}.py").symlink_to(f"self{number}.py")


def huge_notebook(folder):
    """a notebook of 500 MB"""
    write(folder / "huge.ipynb", notebook(500 * 10**6))


def deep_nesting(folder):
    """folders 300 deep"""
    for depth in range(1, 301):
        write(folder / ("d/" * depth) / "a.py", "import torch")


def odd_encodings(folder):
    """its scripts in five other encodings"""
    for number, path in enumerate(sorted(folder.glob("part*/*.py"))):
        encoding = list(ENCODINGS)[number % len(ENCODINGS)]
        write(path, f"# {ENCODINGS[encoding]}\n{SCRIPT}", encoding)


def many_scripts(folder):
    """10,000 more scripts"""
    for number in range(10_000):
        write(folder / f"more{number % 100}/script{number}.py", SCRIPT)


def cost(folder):
    """Seconds and bytes."""
    times = []
    for _round in range(5):
        started = time.process_time()
        project = read_project(folder, WATCHED)
        times.append(time.process_time() - started)
    assert len(project.needs) == 30 and len(project.imports) == 2
    tracemalloc.start()
    read_project(folder, WATCHED)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak_bytes


def cost_with(*additions):
    with tempfile.TemporaryDirectory() as folder:
        for add in (usual, *additions):
            add(Path(folder))
        return cost(Path(folder))


def main():
    usual_s, usual_bytes = cost_with()
    print(f"usual project: {usual_s * 1000:.0f} ms, {usual_bytes / 1e6:.1f} MB")
    data = (data_in_one_folder, data_in_classes)
    for add in (*data, link_loops, huge_notebook, deep_nesting, odd_encodings, many_scripts):
        seconds, peak_bytes = cost_with(add)
        ratios = f"{seconds / usual_s:.1f} × the time, {peak_bytes / usual_bytes:.1f} × the memory"
        print(f"with {add.__doc__}: {ratios}")


if __name__ == "__main__":
    main()
