"""Folders that are huge or odd, and a project's date."""

import os
import re
import shutil
import sys
import tracemalloc
from datetime import UTC, date, datetime

import pytest
from dulwich.objects import Blob, Commit, Tree
from dulwich.repo import Repo

from gpu_wizard.base import BadInput
from gpu_wizard.project.reading import limits, notebooks, read_project
from gpu_wizard.project.reading.files import Files
from gpu_wizard.project.reading.folder import read_folder
from gpu_wizard.project.reading.walking import find_code
from tests.project.test_reading_code import notebook, uses
from tests.project.test_reading_lists import read, words, write_files

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")


def counted(folder):
    """The project, and the `Files` that has counted the work."""
    files = Files(folder)
    return read_folder(files, ()), files


@pytest.mark.slow
def test_data_files_are_listed_once_and_never_opened(tmp_path):
    work = write_files(tmp_path / "work", {"data/load.py": "import a1", "requirements.txt": "b"})
    for number in range(100_000):
        os.close(os.open(f"{work}/data/{number}.txt", os.O_CREAT))
    project, files = counted(work)
    assert (list(uses(project)), words(project.needs), files.notes) == (["a1"], ["b"], [])
    assert files.entries_seen < 100_010 + limits.FIRST_ENTRIES
    assert (files.lists_read, files.bytes_read) == (1, 10)
    shutil.rmtree(work)


def test_a_walk_ends_at_its_depth(tmp_path):
    scripts = {"d/" * depth + "a.py": f"import m{depth}" for depth in range(40)}
    project, files = counted(write_files(tmp_path / "work", scripts))
    assert len(project.imports) == limits.DEPTH + 1 and "only part" in files.notes[0]
    assert files.entries_seen == 2 * (limits.DEPTH + 1)


@needs_posix
def test_a_loop_of_links_is_not_entered(tmp_path):
    work = write_files(tmp_path / "work", {"a/a.py": "import a1"})
    for name, target in {"a/up": "..", "a/b.py": "c.py", "a/c.py": "b.py"}.items():
        (work / name).symlink_to(target)
    project, files = counted(work)
    assert (project.python_files, files.entries_seen, files.bytes_read) == (1, 5, 9)


def test_includes_end_at_their_depth_and_their_number(tmp_path):
    chain = {f"{number}.txt": f"-r {number + 1}.txt" for number in range(60)}
    wide = {f"w{number}.txt": "" for number in range(limits.LISTS)}
    text = "".join(f"-r {name}\n" for name in ("0.txt", *wide))
    work = write_files(tmp_path / "work", {"requirements.txt": f"{text}tqdm", **chain, **wide})
    project, _files = counted(work)
    reasons = [left.reason for left in project.left_out]
    assert "levels deep" in reasons[0] and words(project.needs) == ["tqdm"]
    assert sum("only part" in reason for reason in reasons) == limits.INCLUDE_DEPTH + 1


def test_a_neighbour_is_read_once_however_often_it_is_imported(tmp_path):
    scripts = {"p/__init__.py": "", "p/x.py": "a = 1\n" * 100, "p/y.py": "from x import b\n" * 50}
    project, files = counted(write_files(tmp_path / "work", scripts))
    assert list(uses(project)) == ["x"] and files.bytes_read == 2 * 600 + 800


@pytest.mark.parametrize(
    ("name", "line", "count"),
    [
        ("requirements.txt", "\n", limits.TEXT_LINES + 1),
        ("requirements.txt", "#", limits.LIST_BYTES + 1),
        ("setup.py", "a;", limits.SETUP_BYTES),
        ("setup.cfg", "a\n", limits.LIST_LINES),
        ("pyproject.toml", "#", limits.PARSED_BYTES + 1),
        ("Pipfile.lock", "{", limits.PARSED_BYTES + 1),
    ],
)
def test_a_parser_is_never_given_too_much(tmp_path, name, line, count):
    project = read(tmp_path, {name: line * count, "a.py": "import a1"})
    [note] = project.notes
    assert re.search(f"{name}.* (too long|larger than)", note) and "a1" in uses(project)


def test_notebooks_end_at_their_total_size(tmp_path, monkeypatch):
    monkeypatch.setattr(notebooks, "_CHUNK_BYTES", 1000)
    monkeypatch.setattr(notebooks, "_VALUE_BYTES", 500)
    monkeypatch.setattr(limits, "NOTEBOOK_BYTES", 5000)
    text = notebook("import a1") + " " * 100_000
    project, files = counted(write_files(tmp_path / "work", {"a.ipynb": text, "b.ipynb": text}))
    assert (list(uses(project)), files.notebook_bytes) == (["a1"], 6000)
    assert "only part" in files.notes[0]


def test_notes_are_few_and_still_tell_of_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CODE_FILES", 40)
    notes = read(tmp_path, {f"{number}.ipynb": "" for number in range(50)}).notes
    assert len(notes) == limits.NOTES + 1 and "only part" in notes[-1]


def test_data_does_not_hide_the_code_beside_it(tmp_path, monkeypatch):
    for name, value in {"ENTRIES": 600, "FIRST_ENTRIES": 10, "FOLDERS": 50}.items():
        monkeypatch.setattr(limits, name, value)
    data = {f"a_data/{number}.jpg": "" for number in range(700)}
    data |= {f"{number}/0.jpg": "" for number in range(120)}
    files = Files(write_files(tmp_path / "work", {**data, "z/y/x/train.py": ""}))
    assert find_code(files) == ["z/y/x/train.py"]
    assert files.entries_seen <= limits.ENTRIES and "only part" in files.notes[0]


def test_code_among_the_data_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_ENTRIES", 1)
    data = {f"data/{number}.jpg": "" for number in range(50)}
    project = read(tmp_path, {**data, "data/a.py": "import a1", "data/more/b.py": "import b1"})
    assert (list(uses(project)), project.notes) == (["a1", "b1"], [])


@pytest.mark.parametrize(
    ("limit", "value"), [("CODE_FILES", 1), ("TOTAL_BYTES", 1), ("IMPORTS", 0), ("DEPTH", 0)]
)
def test_a_limit_keeps_the_main_code_and_is_noted(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    project = read(tmp_path, {"docs/a.py": "import a1", "z.py": "import z1"})
    assert list(uses(project)) == ["z1"] and "only part" in project.notes[0]


def test_long_files_are_cut_short(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CODE_BYTES", 15)
    monkeypatch.setattr(limits, "LIST_LINES", 2)
    project = read(tmp_path, {"a.py": "import a1\nimport b1234", "requirements.txt": "a\nb\nc\nd"})
    assert (list(uses(project)), words(project.needs)) == (["a1"], ["a", "b"])
    assert "only its start" in project.notes[0] and "too long" in project.left_out[0].reason


def test_environments_and_hidden_folders_are_skipped(tmp_path):
    folders = ("v", "c", "node_modules", ".hidden", "x/site-packages")
    files = {f"{folder}/a.py": "import a1" for folder in folders}
    project = read(tmp_path, {**files, "v/pyvenv.cfg": "", "c/conda-meta/history": ""})
    assert (project.imports, project.python_files) == ([], 0)


@needs_posix
def test_links_and_pipes(tmp_path):
    outside = write_files(tmp_path / "outside", {"a.py": "import secret", "r.txt": "secret"})
    work = write_files(tmp_path / "work", {"real.txt": "tqdm\n-r out/r.txt\n-r pipe.py\n-r self"})
    links = {"loop": ".", "self": "self", "out": outside, "a.py": outside / "a.py"}
    links |= {"setup.py": outside / "a.py", "requirements.txt": "real.txt"}
    for name, target in links.items():
        (work / name).symlink_to(target)
    os.mkfifo(work / "pipe.py")
    project = read_project(work)
    assert (words(project.needs), project.imports, len(project.left_out)) == (["tqdm"], [], 3)
    with pytest.raises(BadInput, match="not an ordinary file"):
        read_project(work / "pipe.py")


def test_a_notebooks_outputs_are_never_held(tmp_path):
    text = notebook("import a1", "import b1").replace("[]", f'["{"A" * 12 * limits.MIB}"]')
    work = write_files(tmp_path / "work", {"a.ipynb": text})
    tracemalloc.start()
    try:
        project = read_project(work)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert list(uses(project)) == ["a1", "b1"] and peak < 8 * limits.MIB


def test_no_cell_is_lost_between_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(notebooks, "_CHUNK_BYTES", 101)
    monkeypatch.setattr(notebooks, "_VALUE_BYTES", 50)
    text = notebook(*(f"import m{number}" for number in range(200)))
    assert len(read(tmp_path, {"a.ipynb": text}).imports) == 200


def seconds(year):
    return int(datetime(year, 6, 1, tzinfo=UTC).timestamp())


@pytest.fixture
def history(tmp_path):
    """A project in a repository's subfolder. Its list changed in 2020, and its code until 2022."""
    files = {"requirements.txt": "b\r\n", "a.py": ""}
    work = write_files(tmp_path / "top/work", files)
    os.utime(work / "requirements.txt", (seconds(2024), seconds(2024)))
    commits = []
    with Repo.init(str(work.parent)) as repository:
        for year, listed in ((2019, b"a\n"), (2020, b"b\n"), (2021, b"b\n"), (2022, b"b\n")):
            blob, inner, top, commit = Blob.from_string(listed), Tree(), Tree(), Commit()
            inner.add(b"requirements.txt", 0o100644, blob.id)
            top.add(b"work", 0o040000, inner.id)
            commit.tree, commit.parents, commit.message = top.id, commits[-1:], b"m"
            commit.author = commit.committer = b"A <a@a.example>"
            commit.author_time = commit.commit_time = seconds(year)
            commit.author_timezone = commit.commit_timezone = 0
            for stored in (blob, inner, top, commit):
                repository.object_store.add_object(stored)
            commits.append(commit.id)
        repository.refs[b"HEAD"] = commits[-1]
    return work, commits


def dated(folder):
    project = read_project(folder)
    assert project.date == date(project.date.year, 6, 1)
    return project.date.year, project.dated_by


def test_the_date_is_that_of_the_lists_last_change(history, monkeypatch):
    work, _commits = history
    assert dated(work) == (2020, "git")
    with Repo(work.parent) as repository:
        repository.object_store.pack_loose_objects()
    assert dated(work) == (2020, "git")
    monkeypatch.setattr(limits, "COMMITS", 1)
    assert dated(work) == (2021, "git")
    (work / "requirements.txt").unlink()
    assert dated(work) == (2022, "git")


def test_a_shallow_clone_gives_its_oldest_commit(history):
    work, commits = history
    name = commits[1].decode()
    path = work.parent / ".git/objects" / name[:2] / name[2:]
    path.chmod(0o600)
    path.unlink()
    assert dated(work) == (2021, "git")


@pytest.mark.parametrize("name", ["work/requirements.txt", ".git/HEAD", ".git/config"])
def test_an_edited_list_or_a_damaged_history_goes_by_file_times(history, name):
    work, _commits = history
    (work.parent / name).write_text("changed")
    os.utime(work / "requirements.txt", (seconds(2024), seconds(2024)))
    assert dated(work) == (2024, "files")


def test_an_archive_without_times_has_no_date(tmp_path):
    work = write_files(tmp_path / "work", {"a.py": ""})
    os.utime(work / "a.py", (seconds(1980), seconds(1980)))
    assert read_project(work).date is None
