"""Short ways to a spec and a job, with a catalog that new releases do not change."""

from pathlib import Path

from gpu_wizard.base.text import decode_user_input
from gpu_wizard.choose.names import parse_spec
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Workspace, load_catalog
from gpu_wizard.model.choice import sentences
from gpu_wizard.model.network import Network
from tests.release import FROZEN_CATALOG

CHECKOUT = Path(__file__).parent.parent
DATA = CHECKOUT / "tests/data"
CATALOG = load_catalog(FROZEN_CATALOG)


def spec_of(words, python=None):
    return parse_spec(words, CATALOG, python)


def start_job(home, machine, spec, network=None, given=False):
    """With `given`, the machine counts as a file's, and is not detected again on a retry."""
    workspace = Workspace(home, CATALOG, machine if given else None, network=network or Network())
    return Job.start(workspace, spec, machine)


def said(reasons, *kinds):
    return " ".join(sentences(reasons, *kinds))


def decoded(data):
    return decode_user_input(data, "a file")
