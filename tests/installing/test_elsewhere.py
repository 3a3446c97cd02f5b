"""--gpu on a cluster's login node, and `verify` on the node with the card."""

from dataclasses import replace

import msgspec

from gpu_wizard.model.machine import Gpu
from tests import machines

NODE = machines.linux(Gpu("NVIDIA A100-SXM4-80GB", "10de:20b2", "8.0"))


def test_it_is_installed_here_and_proven_there(new_term, driver):
    term = new_term
    done = term.install("taichi", "--gpu", "A100")
    kinds = {step["kind"] for step in done["steps"]}
    assert "defer" in kinds and kinds.isdisjoint({"verify", "driver", "restart"})
    listed = term.listed()
    assert (listed["state"], listed["frameworks"]["taichi"]["device"]) == ("unchecked", "cuda")
    assert "gpu-wizard verify" in listed["reason"]

    term.install("--name", "taichi", "--with", "humanize")  # the card is remembered
    listed = term.listed()
    assert (listed["frameworks"]["taichi"]["device"], listed["can_undo"]) == ("cuda", True)
    assert term.versions()["humanize"] == "2.0"
    here = term.run("verify")
    assert here.status == 1 and "cannot be tested on this computer" in here.out

    term.machine.write_bytes(msgspec.json.encode(NODE))
    assert term.listed()["state"] == "unchecked"
    assert term.must("verify")["passed"]
    assert term.listed()["state"] == "ok"
    term.machine.write_bytes(msgspec.json.encode(replace(NODE, gpus=(), driver=None)))
    assert term.listed()["state"] == "unchecked"
