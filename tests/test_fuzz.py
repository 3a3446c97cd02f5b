"""Every parser that we wrote, fed damaged samples and noise.

Each must give a result that the rest of the wizard can use, or a WizardError. For a longer hunt:

    FUZZ_EXAMPLES=5000 pytest tests/test_fuzz.py
"""

import json
import os
import re
import shutil
import signal
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement

from gpu_wizard.base import files, versions
from gpu_wizard.base.errors import BadInput, WizardError
from gpu_wizard.choose import choose
from gpu_wizard.doctor.redact import redact
from gpu_wizard.download import user_mirrors
from gpu_wizard.environments.repairing.record import Record as RepairRecord
from gpu_wizard.environments.shell_edits import with_block, without_block
from gpu_wizard.explain import explain
from gpu_wizard.hardware import linux, macos, pnp
from gpu_wizard.hardware.nvidia.detect import (
    cudnn_release,
    module_version,
    web_driver_version,
    windows_driver_version,
)
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.pack import Pack
from gpu_wizard.jobs.workspace import Workspace, load_catalog
from gpu_wizard.model.environment import Receipt
from gpu_wizard.model.home import Home
from gpu_wizard.model.journal import Journal, Record
from gpu_wizard.model.lock import Artifact, Lock
from gpu_wizard.model.machine import load_machine
from gpu_wizard.model.network import Network
from gpu_wizard.model.pack import Contents, Entry
from gpu_wizard.model.settings import Settings
from gpu_wizard.project.course import load_course
from gpu_wizard.project.reading import read_package, read_project
from tests import machines
from tests.common import CATALOG, DATA, decoded, spec_of

fuzzing = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 50)), suppress_health_check=list(HealthCheck)
)

DESKTOP = machines.linux(machines.RTX_4090)
OTHERS = (machines.windows(machines.GTX_1060, driver=None), machines.mac())
TORCH = choose(DESKTOP, spec_of(["torch"]), CATALOG)["torch"]
WHEEL = Artifact(kind="wheel", package="a", version="1", file_name="a.whl", url="", sha256="0" * 64)
LOCK = Lock(TORCH.recipe, (WHEEL,))

# Damage

_VALUE = re.compile(r'"[^"\n]*"(?!:| =)|\[[^][\n]*\]|\b(?:[\d.]+|true|false|null)\b')
_WORD = re.compile(r"\w+|\W")
_LINE = re.compile(r".*\n")
_ODD_VALUES = (
    *('""', '" "', '"x"', '"3"', '"1-"', '"-"', '"99.9"', '"("', '"../.."', r'"\u0000"'),
    *(
        r'"\ud800"',
        '"\uff12.\uff11"',
        "0",
        "-1",
        "2.10",
        "1e999",
        "NaN",
        "true",
        "null",
        "1979-05-27",
    ),
    *("[]", "{}", "[[]]", "[1]", '[""]', "[{}]", "0x" + "f" * 5000, "9" * 5000, "[" * 5000),
)
_ODD_WORDS = ("", *" \t\n\r\0\x0c\x1b\xa0\u2028\ufeff\\/[](){}<>\"'#@:=,.-+*?%~$：“²٣", "0", "中")
# Not st.text, whose table of Unicode takes seconds to build.
_LETTERS = (st.integers(1, 0x7F) | st.integers(1, 0xD7FF) | st.integers(0x10000, 0x10FFFF)).map(chr)


def _edits(part, replacements):
    return st.tuples(st.just(part), st.integers(0, 999), replacements)


_EDITS = st.one_of(  # a replacement is text, or how often to repeat what stands there
    _edits(_VALUE, st.sampled_from(_ODD_VALUES)),
    _edits(_WORD, st.sampled_from(_ODD_WORDS) | _LETTERS),
    _edits(_WORD, st.just(20_000)),
    _edits(_LINE, st.sampled_from((0, 2, 50))),
)


def _edited(text, edits):
    for part, position, replacement in edits:
        if spans := [found.span() for found in part.finditer(text, 0, 3000)]:
            start, end = spans[position % len(spans)]
            if isinstance(replacement, int):
                replacement *= text[start:end][:100]
            text = text[:start] + replacement + text[end:]
    return text


def damaged(samples):
    texts = st.builds(_edited, st.sampled_from(samples), st.lists(_EDITS, min_size=1, max_size=3))
    saved = st.builds(str.encode, texts, st.sampled_from(("utf-8", "utf-16", "gb18030")))
    cut = st.builds(lambda data, size: data[:size], saved, st.integers(0, 999))
    kinds = (*[texts.map(str.encode)] * 7, saved, cut, st.binary())
    return st.sampled_from(kinds).flatmap(lambda kind: kind)


@contextmanager
def no_hang():
    """Counts processor time, so a busy computer cannot set it off."""

    def give_up(*_unused):
        raise AssertionError("The parser hangs.")

    earlier = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, 5)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


# The parsers, each with its samples and with what must hold of its result

PARSERS = {}


def parser(*samples):
    return lambda check: PARSERS.setdefault(check.__name__, (check, samples))[0]


def write(path, data):
    path = Path.home() / path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def assert_plannable(spec, machine=DESKTOP, catalog=CATALOG, pack=None):
    job = Job.start(Workspace(Home(Path.home() / "home"), catalog, pack=pack), spec, machine)
    assert all(selection.reasons for selection in job.choice.selections)
    return job


def assert_reachable(network):
    for url in filter(None, (network.proxy, *network.addresses("pypi")[1:])):
        parts = urlsplit(url)
        assert parts.hostname.encode("idna") and parts.port != 0 and url.isprintable()


@parser(
    'format = 1\nname = "课程"\nframeworks = ["torch==2.7", "jax"]\npython = "3.12"\n'
    'packages = ["pandas>=2.2"]\njupyter = true\npack = "usb"\n'
    '[mirror]\npypi = "https://a.example/simple"\n',
    'framework = "tf"\nversion = 2.10\nmirror = "china"\nrequirements = "empty.txt"\n',
    "[torch]\nversion = 2.10\n",
)
def course_profile(data):
    write("empty.txt", b"")
    course = load_course(write("course.toml", data), CATALOG)
    assert course.name and "\0" not in str(course.pack)
    assert not any(Requirement(each).url for each in course.spec.packages)
    assert_reachable(Network().with_mirrors(course.mirrors))
    if course.spec.requests:  # or else its pack names them
        assert_plannable(course.spec)


@parser(
    "# week 1\n-i https://a.example/simple\ntorch==2.7.1+cu118\ntensorflow<2.16\n-r empty.txt\n"
    'numpy>=1.26,<3 \\\n    --hash=sha256:00\nscipy[dev]; os_name == "nt"  # why\n',
    "-r requirements.txt\njax~=0.4.1\n",
)
def requirements_file(data):
    write("requirements.txt", data)
    course_profile(b'framework = "taichi"\nrequirements = "requirements.txt"')


@parser(*(msgspec.json.encode(each).decode() for each in (DESKTOP, *OTHERS)))
def machine_file(data):
    machine = load_machine(write("machine.json", data))
    assert load_machine(write("machine.json", msgspec.json.encode(machine))) == machine
    assert (machine.system_name + "".join(x.name for x in machine.gpus or ())).isprintable()
    assert_plannable(spec_of(["torch", "toolkit"]), machine)


@parser(
    'format = 1\n[[torch]]\nversion = "3.0.0"\npython = "3.10-3.14"\nglibc = "2.28"\nbuilds = [\n'
    '{ variant = "cu126", on = ["linux-64", "win-64"], source = "pytorch", cuda = "12.6", '
    'cudnn = "9.10+", kernels = "6.0 8.0+PTX", companions = ["torchvision==1.0"] },\n'
    '{ variant = "mps", on = ["osx-arm64"], device = "metal", macos = "14.0" },\n]\n',
    'format = 1\n[[toolkit]]\nversion = "12.6"\ncuda = "12.6"\npython = "3.12"\nbuilds = [\n'
    '{ variant = "cu126", on = ["win-64"], source = "nvidia", cudnn = "9.1", cc = "5.0-9", '
    'manifests = ["12.6.0", "9.1.0"] },\n]\n',
    'format = 1\ngenerations = [{ name = "Ada", cc = "6.0-8.9", cuda = "8.0", drivers = "520-" }]\n'
    'branches = { recommended = 580, newest = 620 }\npci = { "8.9" = "2684 2685" }\n'
    'cudnn = [{ version = "9.0", cc = "5.0-9", last = "9.1" }]\n',
    'format = 1\ncuda = [{ version = "12.0", cc = "5.0-9.0", floor = ["525.60", "528.33"], '
    'full = ["525.60", "527.41"], gcc = 12, visual_studio = 2022 }]\ndistributions = [{ names = '
    '"ubuntu (22|24)", family = "ubuntu", own = [580], nvidia = "ubuntu2404", '
    'nvidia_branches = "580-" }]\n[download_mb]\ntorch = { cuda = 3200 }\n',
)
def catalog_file(data):
    path = write("catalog.toml", data)
    unknown = replace(machines.RTX_4090, pci_id="10de:2600", cc=None)
    for machine in (machines.linux(unknown, driver=None), *OTHERS):
        assert_plannable(spec_of(["torch", "toolkit"]), machine, load_catalog(path))


@parser(files.document_text(Contents((Entry("torch", TORCH.build, LOCK),))))
def pack_manifest(data):
    pack = Pack(write("pack/pack.json", data).parent, CATALOG)
    assert_plannable(pack.spec(), pack=pack).check_choice()
    for entry in pack.contents().entries:
        paths = [pack.cache.path(artifact).resolve() for artifact in entry.lock.artifacts]
        assert all(path.is_relative_to(pack.folder.resolve()) for path in paths)


ASKED = spec_of(["torch==2.7+cu118", "toolkit"], "3.12")
FIRST_RELEASES = Journal(
    spec=ASKED,
    machine=DESKTOP,
    detected=False,
    network=Network().with_mirrors(["china", "pypi=https://a.example/simple"]),
    records={"create:torch": Record("done")},
)
TODAYS = msgspec.structs.replace(FIRST_RELEASES, choice=choose(DESKTOP, ASKED, CATALOG))


@parser(files.document_text(FIRST_RELEASES), json.dumps(json.loads(files.document_text(TODAYS))))
def journal(data):
    home = Home(Path.home() / "home")
    write(home.journal, data)
    if job := Job.last(Workspace(home, CATALOG, DESKTOP)):
        json.dumps(job.as_json())


STORED = (
    LOCK,
    WHEEL,
    Receipt(TORCH.recipe),
    Settings("/a", "en"),
    RepairRecord({"a": "1"}, ("a",)),
)


@parser(*map(files.document_text, STORED))
def stored_document(data):
    for kind in map(type, STORED):
        if found := files.load(write("stored.json", data), kind):
            assert (
                files.load(write("again.json", files.document_text(found).encode()), kind) == found
            )


@parser("PyTorch==2.7+cu118|tf 2.10|python=3.10", "jax[cuda12]@v0.4.*|cuda")
def spec_words(data):
    spec = spec_of(decoded(data).split("|"))
    assert spec_of(map(str, spec.requests), spec.python) == spec
    assert_plannable(spec)


@parser("580.95.05", "Ubuntu 24.04", "12.0+PTX")
def version(data):
    text = decoded(data)
    plain = ".".join(map(str, versions.numbers(text)))
    assert versions.at_least(text, plain) and versions.at_least(plain, text)
    assert versions.within(text, plain) and versions.starts_with(text, versions.minor(text))


@parser("127.0.0.1:7890", "socks5://me:secret@proxy.example:1080/", "http://[::1]:80")
def proxy(data):
    network = Network().with_proxy(decoded(data))
    assert network.with_proxy(network.proxy) == network
    assert_reachable(network)


@parser("china", "pypi=https://me:secret@a.example:8443/pypi/", "http://[::1]/simple")
def mirror(data):
    network = Network().with_mirrors([decoded(data)])
    words = [f"{source}={url}" for source, urls in network.mirrors.items() for url in urls]
    assert Network().with_mirrors(filter(None, [network.region, *words])) == network
    assert_reachable(network)


@parser(
    "[global]\nindex-url = https://a.example:8443/simple\n",
    '[[index]]\nurl = "https://[::1]/simple"\ndefault = true\n',
    "channel_alias: https://a.example\nchannels:\n  - https://b.example/conda-forge  # ours\n",
)
def pip_uv_and_conda_settings(data):
    for name in (".pip/pip.conf", ".config/uv/uv.toml", ".condarc"):
        write(name, data)
    try:
        assert_reachable(Network().with_mirrors(user_mirrors.configured()))
    except WizardError as error:
        raise AssertionError("Another tool's settings must not stop the wizard.") from error


LOGS = (DATA / "logs.jsonl").read_text("utf-8").splitlines()


@parser(*(json.loads(line)["log"] for line in LOGS[::10]))
def log(data):
    for finding in explain(decoded(data), DESKTOP, CATALOG).findings:
        assert finding.evidence and len(finding.evidence) <= 400


@parser(
    "C:\\Users\\张三\\a.py\nme@lab:~$ HF_TOKEN=abc pip -i https://me:abc@a.example/t/abcdefgh\n"
)
def redaction(data):
    text = decoded(data)
    assert "hunter2" not in redact(f"{text}\nhttps://me:hunter2@a.example\n{text}")


@parser(with_block(b"alias a=b", b"export A=1\n").decode() + "# mine\r\n")
def shell_profile(data):
    while (rest := without_block(data)) != data:  # markers may stand inside markers
        data = rest
    assert without_block(with_block(data, b"x\n")) == data


LINUX = {
    "etc/os-release": 'NAME="Debian GNU/Linux"\nVERSION_ID="12"\n',
    "proc/sys/kernel/osrelease": "6.8.0-45-generic\n",
    "proc/driver/nvidia/version": "NVRM version: NVIDIA UNIX Kernel Module  470.256.02  Thu\n",
    "sys/bus/pci/devices/0/class": "0x030000\n",
    "sys/bus/pci/devices/0/vendor": "0x10de\n",
    "sys/bus/pci/devices/0/device": "0x1d10\n",
    "usr/share/pci.ids": "#\n10de  NVIDIA\n\t1d10  GP108M [GeForce MX150]\n",
}


@parser("|".join(LINUX.values()))
def linux_files(data):
    for name, content in zip(LINUX, data.split(b"|") + [b""] * len(LINUX), strict=False):
        write(f"root/{name}", content)
    assert_plannable(spec_of(["torch"]), linux.describe(Path.home() / "root"))


@parser(
    "Chipset Model: GTX 1070\n VRAM (Total): 8 GB\n Vendor: NVIDIA (0x10de)\n Device ID: 0x1b81\n"
    "<string>387.10.10.10.40.140</string><string>17G65</string>\n",
    "Cuda compilation tools, release 11.2, V11.2.67\n#define CUDNN_MAJOR 8\n"
    "#define CUDNN_MINOR 1\n#define CUDNN_PATCHLEVEL 0\n",
    "PCI\\VEN_10DE&DEV_25A2 PCI\\CC_030200\n32.0.15.6094",
)
def tool_output(data):
    text = decoded(data)
    device = pnp.Device("", text, text.rpartition("\n")[2])
    for driver in (
        web_driver_version(text, "17G65"),
        windows_driver_version(device),
        module_version(text),
    ):
        gpus = macos.parse_displays(text) or tuple(filter(None, [pnp.as_gpu(device)]))
        replace(DESKTOP, driver=driver, gpus=gpus)  # which checks their form
    if release := cudnn_release(text):
        assert versions.numbers(release)


# A project's files

GIT = "https://github.com/a/b.git"
COMMANDS = (
    "V=1.2\nconda create -n x python=3.9 pytorch=1.12 -c pytorch\n"
    f"git clone -b v1 {GIT} && cd b/sub\ngit checkout v2\npip install -e .\ncd ..\n"
    "pip install 'x[y]>=1' z==$V -r more.txt -f https://a.example/w.html\n"
    "(cd ops && python setup.py develop)\nuv sync --extra y\nbash install.sh\n"
)
CELLS = [
    {"cell_type": "code", "source": ["!pip install x==1\n", "%cd ops\n", "import numpy as np\n"]},
    {"cell_type": "code", "source": f"%%bash\n{COMMANDS}", "outputs": [{"text": "1"}]},
]
PROJECT_FILES = {
    "requirements.txt": f"-e git+{GIT}@v1#egg=b&subdirectory=c\n-c more.txt\n-e ./ops[y]\n"
    "-i https://a.example/simple\nx[y]===1 ; os_name == 'nt'\nnumpy=1.18=py38_0\ntqdm 4.1\n"
    "w @ https://a.example/w-1-py3-none-any.whl#sha256=00\nsix @ file:///a/six-1-py3-none-any.whl\n",
    "environment.yml": "name: x\ndependencies:\n  - python=3.8\n  - c::pytorch=1.8=py3.8_0\n"
    f"  - x[version='>=1,<2|3']\n  - ffmpeg\n  - pip:\n    - y==1\n    - -e git+{GIT}#egg=b\n",
    "pyproject.toml": '[build-system]\nrequires = ["cython>=1"]\n[project]\nname = "mine"\n'
    'version = "1"\nrequires-python = ">=3.9"\ndependencies = ["x[y]>=1", "b", "ops", "mine[y]"]\n'
    f'optional-dependencies = {{ y = ["z"] }}\n[tool.uv.sources]\nb = {{ git = "{GIT}", '
    'rev = "v1", subdirectory = "c" }\nops = { workspace = true }\n'
    '[tool.uv]\nworkspace.members = ["*"]\nindex = [{ url = "https://a.example/simple" }]\n',
    "poetry/pyproject.toml": '[tool.poetry]\nname = "mine"\nextras = { y = ["z"] }\n'
    '[tool.poetry.dependencies]\npython = "^3.9"\nz = [{ version = "~1.2", extras = ["y"], '
    f'python = "<3.11", platform = "linux" }}]\nb = {{ git = "{GIT}", tag = "v1" }}\n',
    "Pipfile": '[packages]\nx = "==1"\nops = { path = "./ops", editable = true }\n'
    'y = { version = "*", sys_platform = "== \'win32\'" }\n[requires]\npython_version = "3.9"\n',
    "Pipfile.lock": json.dumps(
        {"default": {"x": {"version": "==1"}, "b": {"git": GIT, "ref": "a"}}}
    ),
    "uv.lock": 'requires-python = ">=3.9"\n[[package]]\nname = "x"\nversion = "1"\n'
    "resolution-markers = [\"os_name == 'nt'\"]\n"
    f'[[package]]\nname = "b"\nsource = {{ git = "{GIT}?subdirectory=c#abc" }}\n',
    "setup.py": 'import numpy\nA = ["x>=1"] + open("more.txt").read().split()\n'
    'setup(name="mine", version="1", install_requires=A, setup_requires=["cython"],\n'
    '    python_requires=">=3.6", extras_require={"y:os_name==\'nt\'": [f"z{A}", "w"]},\n'
    '    ext_modules=[CUDAExtension("mine._C", ["a.cu"])])\n',
    "setup.cfg": "[metadata]\nname = mine\nversion = 1\n[options]\nsetup_requires = cython\n"
    "install_requires =\n    x>=1\n[options.extras_require]\ny = file: more.txt\n",
    "PKG-INFO": "Name: mine\nVersion: 1\nRequires-Dist: x (>=1) ; extra == 'y'\n",
    "mine.egg-info/requires.txt": 'x>=1\n\n[y:os_name == "nt"]\nz\n',
    "README.md": f"# Mine\nPython 3.8, PyTorch 1.7+, `x==1`\n## Install\n```\n{COMMANDS}```\n",
    "install.sh": f"if true; then\n  pip install w==1\nfi\n{COMMANDS}",
    ".gitmodules": '[submodule "b"]\n\tpath = b\n',
    ".python-version": "cpython@3.11.4\n",
    "train.py": '# /// script\n# dependencies = ["x>=1"]\n# ///\nimport numpy as np, a.b\n'
    'sys.path.append("ops")\ntry:\n    from c import (d,\n e)\nexcept E:\n    pass\nnp.float\n',
    "demo.ipynb": json.dumps({"cells": CELLS, "metadata": {"language_info": {"version": "3.9"}}}),
}


def words_of(needs):
    for need in needs:
        parsed = Requirement(str(need.requirement))
        assert not parsed.url and " -" not in str(parsed)
        yield from (str(parsed), *parsed.extras, *(limit.version for limit in parsed.specifier))


def words_of_package(package):
    assert ".." not in package.folder.split("/") and not Path(package.folder).is_absolute()
    yield from (package.folder, package.name, package.version, *package.tools, *package.extensions)
    yield from words_of(package.needs)


def words_of_project(project):
    yield from (project.name, project.named_python, *project.indexes)
    yield from (limit.version for limit in project.python)
    yield from words_of([*project.needs, *project.constraints, *project.hints])
    for link in project.links:
        assert urlsplit(link.url).scheme in ("http", "https", "file")
        assert ".." not in link.subdirectory.split("/") and not link.subdirectory.startswith("/")
        yield from (link.url, urlsplit(link.url).hostname, link.name, link.revision)
        yield from (link.subdirectory, link.sha256, link.marker, *link.extras)
    for package in project.buildables:
        yield from words_of_package(package)
    for imported in project.imports:
        yield from (imported.module, *imported.submodules)


def assert_readable(name, data):
    """As a dropped folder, as a source package, and alone. Only the last may be refused."""
    folder = Path.home() / "project"
    shutil.rmtree(folder, ignore_errors=True)
    beside = {"more.txt": "tqdm", "ops/setup.py": "setup()", "-x/setup.py": "setup()"}
    if name.endswith(("PKG-INFO", "requires.txt")):
        beside["setup.py"] = "setup()"
    for other, text in beside.items():
        write(folder / other, text.encode())
    path = write(folder / name, data)
    words = [*words_of_project(read_project(folder, ["numpy.float"]))]
    if package := read_package(folder):
        words += words_of_package(package)
    with suppress(BadInput):
        words += words_of_project(read_project(path, ["numpy.float"]))
    assert [word for word in words if word and (word[0] == "-" or not word.isprintable())] == []


# Text that is well formed for its file, with an option or a line break where a word should be.
_PIECES = (
    *("-", "--", "-x", "./-x", "%2Dx", "%0A", "\n", "\\n", "\r", "\x85", "\u2028", "\0", "\uff0d"),
    *("x", "1", "ops", "..", ".", "/", " ", "@", "#", "==", "===", "[", "]", ";", "'", '"', "*"),
    *("git+", GIT, "https://", "file:", "#egg=", "#subdirectory=", "-e ", "-r ", "; os_name == "),
)
_ODD_TEXTS = st.lists(st.sampled_from(_PIECES), min_size=1, max_size=4).map("".join)
_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_BARE = re.compile(r"[\w.]+")


@st.composite
def with_odd_words(draw, text):
    """Inside quotes they are escaped, so that they get past the parser of TOML, JSON or Python."""
    for _edit in range(draw(st.integers(1, 2))):
        word = draw(st.sampled_from([*_BARE.finditer(text)]))
        odd = draw(_ODD_TEXTS)
        if any(found.start() < word.start() < found.end() for found in _QUOTED.finditer(text)):
            odd = json.dumps(odd)[1:-1]
        kept = draw(st.sampled_from((odd, odd + word[0], word[0] + odd)))
        text = text[: word.start()] + kept + text[word.end() :]
    return text.encode()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Generating overly large repr")
@pytest.mark.parametrize("name", PROJECT_FILES)
def test_nothing_in_a_project_stops_its_reader_or_becomes_an_option(name):
    sample = PROJECT_FILES[name]
    assert_readable(name, sample.encode())

    # There are many files, and each example is read three times.
    @settings(fuzzing, max_examples=fuzzing.max_examples // 2)
    @given(damaged([sample]) | with_odd_words(sample))
    def survives(data):
        with no_hang():
            assert_readable(name, data)

    survives()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Generating overly large repr")  # it would hide the failure
@pytest.mark.parametrize("name", PARSERS)
def test_a_parser_gives_a_usable_result_or_names_the_cause(name):
    check, samples = PARSERS[name]
    for sample in samples:
        check(sample.encode())

    @fuzzing
    @given(damaged(samples))
    def survives(data):
        with no_hang(), suppress(WizardError):
            check(data)

    survives()
