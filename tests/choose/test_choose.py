import json
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from gpu_wizard.base.errors import BadInput
from gpu_wizard.base.requirements import package_name
from gpu_wizard.base.versions import branch, numbers
from gpu_wizard.choose import choose
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Gpu, Machine
from tests.common import CATALOG, DATA, said, spec_of, start_job
from tests.machines import GTX_1060, RTX_4090, RTX_5090, linux, mac, windows

CASES = [json.loads(line) for line in (DATA / "choices.jsonl").read_text().splitlines()]
K80 = Gpu("Tesla K80", cc="3.7")


def ask(machine, *words, **options):
    return choose(machine, replace(spec_of(words), **options), CATALOG)


def picked(machine, word):
    (selection,) = ask(machine, word).selections
    return selection.build and f"{selection.build.version}+{selection.build.variant}"


def between(value, low, high):
    return (low is None or value >= low) and (high is None or value <= high)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_recorded_machines(case):
    got, expected = (
        ask(msgspec.convert(case["machine"], Machine), *case["want"]).as_json(),
        case["expect"],
    )
    assert got["driver"]["action"] == expected["driver"]["action"]
    if "branches" in expected["driver"]:
        assert between(branch(got["driver"]["target"]), *expected["driver"]["branches"])
    for name, wanted in expected["frameworks"].items():
        chosen = got["frameworks"][name]
        assert chosen["device"] in wanted["device"]
        assert all(chosen["reasons"])
        if chosen["device"] != "none":
            span = (each and numbers(each) for each in wanted.get("versions", (None, None)))
            assert between(numbers(chosen["version"])[:2], *span)
            assert chosen["variant"] in wanted.get("variants", [chosen["variant"]])
            assert all(
                any(pin.startswith(x) for pin in chosen["pins"]) for x in wanted.get("pins", [])
            )
    if apart := expected.get("apart"):
        job = start_job(
            Home(Path("/home")), msgspec.convert(case["machine"], Machine), spec_of(case["want"])
        )
        assert len({job.environments[name].site_packages for name in apart}) == len(apart)
        for name in apart:  # and none is given another's packages
            wheels = map(package_name, job.environments[name].recipe.wheels)
            assert set(wheels).isdisjoint(set(apart) - {name})


@pytest.mark.parametrize(
    ("machine", "word", "expected"),
    [
        (linux(K80, driver="470.256.02"), "torch", "2.3.1+cu118"),  # cuDNN 9 dropped Kepler
        (linux(RTX_5090, driver="570.169"), "torch", "2.13.0+cu129"),
        (windows(RTX_5090, driver="576.02"), "torch", "2.11.0+cu128"),
        (windows(RTX_5090, GTX_1060), "torch", "2.8.0+cu128"),  # the last to hold both
        (windows(RTX_4090, driver="522.25"), "torch", "2.7.1+cu118"),
        (windows(RTX_5090), "tensorflow", "2.22.0+cpu"),  # cuDNN 8.1 knows no Blackwell
        (linux(Gpu("GTX 970", cc="5.2")), "tensorflow", "2.16.2+cu123"),
        (linux(Gpu("940MX", cc="5.0")), "jax", "0.12.1+cpu"),
        (linux(RTX_4090), "jax", "0.12.1+cuda13"),
        (linux(RTX_4090, driver="550.120"), "toolkit", "12.4+cu124"),
        (linux(GTX_1060), "toolkit", "12.9+cu129"),
        (linux(GTX_1060), "julia", "6.3.0+cu129"),
        (linux(K80, driver="470.256.02"), "cupy", "13.6.0+cuda11x"),
        (mac(os_version="13.6"), "torch", "2.8.0+mps"),
        (linux(), "torch", "2.10.0+cpu"),
        (linux(), "torch==2.16", "2.16.0+cpu"),
        (linux(), "cupy", None),
        (linux(RTX_4090), "torch==2.1", "2.1.2+cu121"),
        (linux(RTX_4090), "torch==2.1.0", "2.1.0+cu121"),
        (linux(RTX_4090), "torch==2.7+cu118", "2.7.1+cu118"),
        (linux(RTX_5090), "torch==2.1+cpu", "2.1.2+cpu"),
    ],
)
def test_the_build_follows_from_the_facts(machine, word, expected):
    assert picked(machine, word) == expected


def test_a_newer_driver_is_offered_and_can_be_taken():
    machine = linux(RTX_4090, driver="535.183.01")
    kept, taken = ask(machine, "torch"), ask(machine, "torch", update_driver=True)
    assert (kept.driver.action, kept.driver.offer) == ("keep", "580")
    assert "PyTorch 2.16.0" in said(kept.driver.reasons, "advice")
    assert (taken.driver.action, taken["torch"].build.version) == ("upgrade", "2.16.0")


@pytest.mark.parametrize("limit", [{"admin": False}, {"container": True}])
def test_a_driver_that_cannot_change_gets_the_best_build_for_it(limit):
    choice = ask(linux(GTX_1060, driver="440.100", **limit), "torch")
    assert (choice.driver.action, choice.driver.wanted) == ("keep", "580")
    assert (choice["torch"].build.version, choice["torch"].build.variant) == ("1.12.1", "cu102")


def test_a_driver_that_does_not_load_is_installed_again():
    assert (
        ask(linux(RTX_4090, driver_fault="driver-not-loaded"), "torch").driver.action == "install"
    )


def test_a_card_that_is_left_out_is_named():
    reasons = ask(linux(GTX_1060, RTX_5090), "torch")["torch"].reasons
    assert "GTX 1060 will not be used" in said(reasons)


def test_unknown_cards_are_not_reported_as_absent():
    reasons = said(ask(replace(linux(), gpus=None), "torch")["torch"].reasons)
    assert "could not check" in reasons and "has none" not in reasons


@pytest.mark.parametrize(
    "machine",
    [
        linux(Gpu("RTX 6090", cc="13.0"), driver="640.10"),
        linux(Gpu("RTX", "10de:3f00")),
        linux(RTX_4090, driver="700.1"),
    ],
)
def test_what_is_newer_than_the_catalog_gets_a_marked_guess(machine):
    selection = ask(machine, "torch")["torch"]
    assert (selection.build.version, selection.device, selection.is_guess) == (
        "2.16.0",
        "cuda",
        True,
    )


@pytest.mark.parametrize(
    ("machine", "words", "why", "nearest"),
    [
        (linux(RTX_5090), ["torch==2.1"], "not support the GeForce RTX 5090", "torch==2.7.1"),
        (linux(GTX_1060), ["torch==2.16"], "not support the GeForce GTX 1060", "torch==2.14.1"),
        (linux(RTX_4090), ["torch==9.9"], "no such version", "torch==2.16.0"),
        (linux(RTX_4090), ["taichi", "python==3.14"], "needs Python 3.9-3.13", "taichi==1.7.4"),
        (windows(RTX_4090), ["tensorflow==2.16"], "no such version", "tensorflow==2.10.1"),
        (
            linux(RTX_4090, driver="535.1", admin=False),
            ["torch==2.16"],
            "needs driver 580",
            "torch==2.14.1",
        ),
    ],
)
def test_a_refusal_gives_the_reason_and_the_nearest(machine, words, why, nearest):
    (selection,) = ask(machine, *words).selections
    assert (selection.refused, selection.device, str(selection.nearest)) == (True, "none", nearest)
    assert why in said(selection.reasons, "cause")


def test_a_python_that_is_asked_for_steers_the_release():
    selection = ask(linux(RTX_4090), "torch", "python=3.10")["torch"]
    assert (selection.build.version, selection.recipe.python) == ("2.14.1", "3.10")


def test_the_toolkit_matches_the_framework():
    choice = ask(linux(GTX_1060), "toolkit", "torch")
    assert choice["toolkit"].build.cuda == choice["torch"].build.cuda == "12.6"
    assert "gxx<14" in choice["toolkit"].recipe.conda


@pytest.mark.parametrize(
    ("spelling", "meant"),
    [
        ("PyTorch", "torch"),
        ("tf", "tensorflow"),
        ("CUDA.jl", "julia"),
        ("nvcc", "toolkit"),
        ("torch 2.1", "torch==2.1"),
        ("ｔｏｒｃｈ＝＝２.１", "torch==2.1"),  # noqa: RUF001
        ("tensorflow[and-cuda]==2.20.*", "tensorflow==2.20"),
    ],
)
def test_usual_spellings(spelling, meant):
    assert str(spec_of([spelling]).requests[0]) == meant


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["pytroch"], "Did you mean “torch”"),
        (["mxnet"], "taichi, onnxruntime, julia"),
        (["torch>=2"], "torch==2.1"),
        (["tf==2.1", "tf==2.2"], "one version"),
    ],
)
def test_a_wrong_name_gets_a_hint(words, hint):
    with pytest.raises(BadInput, match=hint):
        spec_of(words)


def test_julia_cannot_come_from_the_registries_alone(catalog):
    spec = replace(spec_of(["julia"]), registries_only=True)
    julia = choose(linux(RTX_4090), spec, catalog)["julia"]
    assert julia.build is None and "CUDA.jl is not on PyPI" in said(julia.reasons, "cause")


def test_the_command_line_prints_a_refusal_and_exits_2(cli, machine_file):
    answer = cli("choose", "torch==2.1", "--json", "--machine", machine_file(linux(RTX_5090)))
    assert (answer.status, answer.json["frameworks"]["torch"]["nearest"]) == (2, "torch==2.7.1")


def test_a_newer_catalog_replaces_the_tables_that_it_holds(cli, machine_file, tmp_path):
    newer = tmp_path / "catalog.toml"
    newer.write_text(
        'format = 1\n[[torch]]\nversion = "3.0.0"\npython = "3.13-3.16"\n'
        'builds = [{ variant = "cu140", on = ["linux-64"], cuda = 13.5, kernels = "8.0" }]'
    )
    options = ("--json", "--catalog", newer, "--machine", machine_file(linux(RTX_4090)))
    chosen = cli("choose", "torch", "taichi", *options).json["frameworks"]
    assert (chosen["torch"]["version"], chosen["torch"]["python"]) == ("3.0.0", "3.13")
    assert chosen["taichi"]["version"] == "1.7.4"

    newer.write_text('format = 1\n[[torch]]\nversion = "3.0.0"\nbuilds = [{}]')
    answer = cli("choose", "torch", *options)
    assert (answer.status, "variant" in answer.err) == (2, True)
