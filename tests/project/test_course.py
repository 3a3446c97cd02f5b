"""Course profiles, as teachers really write and save them."""

import msgspec
import pytest

from gpu_wizard.base.errors import BadInput
from gpu_wizard.choose import choose
from gpu_wizard.jobs.pack import Pack
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Lock
from gpu_wizard.model.machine import load_machine
from gpu_wizard.model.pack import Entry
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.project.course import load_course
from tests import machines
from tests.common import CATALOG

SAVED = {
    "plain": lambda text: text.encode(),
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "GBK": lambda text: text.rstrip().encode("gbk"),
}


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, requirements="", save=SAVED["plain"]):
        (tmp_path / "requirements.txt").write_bytes(save(requirements))
        (tmp_path / "course.toml").write_bytes(save(text))
        return load_course(tmp_path / "course.toml", CATALOG)

    return write_and_load


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_however_it_was_saved(load, save, tmp_path):
    course = load(
        'Name = "深度学习"\nFramework = "PyTorch"\nversion = 2.10\npython = 3.10\n'
        'requirements = "requirements.txt"\nmirror = "China"\n',
        "# 第一周\npandas>=2\n",
        save,
    )
    assert (course.name, course.mirrors) == ("深度学习", ("China",))
    assert course.spec.requests == (Request("torch", "2.10"),)
    assert (course.spec.python, course.spec.packages) == ("3.10", ("pandas>=2",))

    machine = machines.linux(machines.RTX_4090)
    (tmp_path / "machine.json").write_bytes(save(msgspec.json.encode(machine).decode()))
    assert load_machine(tmp_path / "machine.json") == machine


@pytest.mark.parametrize(
    "text",
    [
        'frameworks = ["torch==2.10"]',
        'frameworks = "torch==2.10"',
        "torch = 2.10",
        "[frameworks]\npytorch = 2.10",
        "[Torch]\nversion = 2.10",
        'packages = ["torch==2.10+cpu"]',
    ],
)
def test_the_ways_to_name_a_version(load, text):
    assert load(text).spec.requests == (Request("torch", "2.10"),)


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("frameworks = [“torch”]", "English keyboard"),
        ('pack = "E:\\usb"', "with /"),
        ("torch = 2.1.0", "in quotes"),
        ('frameworks = ["pytroch"]', "torch"),
        ('pakages = ["pandas"]', "packages"),
        ('mirror = "mars"', "china"),
        ('packages = ["pandas 2"]', "pandas==2.2"),
        ('packages = ["requirements.txt"]', "pandas==2.2"),
        ('pack = "..\\new"', "with /"),
        ('mirror = "pypi=https://a.example:80a/simple"', "SOURCE=URL"),
        ("```", "Delete"),
    ],
)
def test_a_mistake_gets_its_line_and_a_remedy(load, line, remedy):
    with pytest.raises(BadInput, match=r"course\.toml, line 3") as raised:
        load(f'name = "x"\n\n{line}\njupyter = true\n')
    assert remedy in raised.value.problem.remedy


def test_a_mistake_in_the_requirements_gets_its_own_line(load):
    with pytest.raises(BadInput, match=r"requirements\.txt, line 2"):
        load('torch = 2.10\nrequirements = "requirements.txt"', "pandas\n-e .\n")


@pytest.mark.parametrize(
    ("lines", "asked"),
    [
        ("tensorflow<2.11", "tensorflow==2.10.1"),
        ("torch~=2.1.0", "torch==2.1.2"),
        ("torch>=2,<99", "torch"),
        ("torch<2.2\ntorch===2.1.0", "torch==2.1.0"),
        ("torch \\\n  ==2.1.0 \\\n  --hash sha256:00", "torch==2.1.0"),
        ("-r requirements.txt\n-ihttps://a.example\n--prefer-binary\ntorch", "torch"),
        ("tensorflow==2.10.0\ntensorflow-intel==2.10.0", "tensorflow==2.10.0"),
        ("torch\xa0==\u200b2.1", "torch==2.1"),
    ],
)
def test_what_a_requirements_file_asks_of_a_framework(load, lines, asked):
    spec = load('requirements = ["requirements.txt"]', lines).spec
    assert (*map(str, spec.requests), *spec.packages) == (asked,)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("torch>99", "No known version"),
        ('torch==2.1; os_name == "nt"\ntorch==2.2; os_name != "nt"', "one version at a time"),
    ],
)
def test_a_version_is_never_guessed(load, lines, cause):
    with pytest.raises(BadInput, match=cause):
        load('requirements = "requirements.txt"', lines)


def test_a_build_survives_its_framework_being_named_again(load):
    course = load('frameworks = ["torch+cpu"]\nversion = 2.10')
    assert course.spec.requests == (Request("torch", "2.10", "cpu"),)


def test_a_machine_file_pasted_from_a_web_page(tmp_path):
    (tmp_path / "machine.json").write_text(
        '{"os":\xa0"\uff2cinux", "os_version": "Ubuntu\xa024.04", "arch": "x86-64", "glibc": 2.36,'
        ' "disks": null, "gpus": []}',
        "utf-8",
    )
    assert load_machine(tmp_path / "machine.json") == machines.linux()


def test_later_additions_to_a_pack_keep_its_extras(tmp_path, catalog):
    pack, lab, laptop = Pack(tmp_path, catalog), machines.linux(), machines.windows()

    def add(machine, **extras):
        spec = pack.with_earlier_extras(Spec((Request("taichi"),), **extras))
        chosen = choose(machine, spec, catalog)["taichi"]
        pack.add(Entry("taichi", chosen.build, Lock(chosen.recipe, ())), spec)

    add(lab, packages=("pandas==2.1", "tqdm"), jupyter=True)
    add(laptop)
    assert (pack.spec().packages, pack.spec().jupyter) == (("pandas==2.1", "tqdm"), True)
    assert pack.outdated() == []
    add(laptop, packages=("Pandas==2.2",))
    assert pack.spec().packages == ("tqdm", "Pandas==2.2")
    assert ["linux-64" in each for each in pack.outdated()] == [True]
    add(lab)
    assert pack.outdated() == []
    for machine in (lab, laptop):
        recipe = choose(machine, pack.spec(), catalog)["taichi"].recipe
        assert pack.lock_for(Environment(None, "taichi", "taichi", recipe))

    (tmp_path / "course.toml").write_text('pack = "."\npython = 3.10')
    spec = Workspace(Home(tmp_path), catalog).with_course(tmp_path / "course.toml", None).spec()
    assert (spec.requests, spec.python) == ((Request("taichi"),), "3.10")


def test_a_frozen_list_from_another_machine_cannot_replace_the_build(load, catalog):
    frozen = (
        "--extra-index-url https://a.example/whl/cpu\ntorch==2.10.0+cpu\ntorchvision==0.25.0+cpu\n"
        "nvidia-cudnn-cu11==8.5.0.96\ntriton==2.0.0\nnvidia-ml-py\ntimm\n"
    )
    spec = load('requirements = "requirements.txt"', frozen).spec
    assert spec.packages == ("nvidia-ml-py", "timm")
    builds = [
        choose(machines.windows(card), spec, catalog).selections[0].build
        for card in (machines.GTX_1060, machines.RTX_5090)
    ]
    assert [(x.version, x.device) for x in builds] == [("2.10.0", "cuda")] * 2
    assert builds[0].variant != builds[1].variant


def test_a_flag_outranks_the_profile(load, cli, no_gpu, tmp_path):
    load('framework = "taichi"\npython = 3.10')
    flags = ("--profile", tmp_path / "course.toml", "--python", "3.11", "--json", *no_gpu)
    assert cli("choose", *flags).json["frameworks"]["taichi"]["python"] == "3.11"
