"""Environments that only look installed, for screens that only look at them."""

from dataclasses import replace

from gpu_wizard.environments import proofs
from tests.common import CATALOG, spec_of, start_job


def pretend(home, machine, word, name=None, packages=(), tested_on=None):
    """It has passed its test on `tested_on`, or else on the machine that it was made for."""
    spec = replace(spec_of([word]), packages=packages)
    (made,) = start_job(home, machine, spec.named(name) if name else spec).environments.values()
    with home.locked():
        (made.site_packages / made.framework).mkdir(parents=True)
        for path in (made.python, made.activation_script):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(bytes(10**5))
        made.note(members=made.members, asked=made.asked)
    circumstances = proofs.circumstances(made, tested_on or machine, CATALOG)
    proofs.record(made, made.framework, proofs.Proof(True, circumstances))
    return made
