"""Single files out of a wheel on a server."""

import io
import os
import zipfile
from contextlib import closing

import pytest

from gpu_wizard.base import WizardError
from gpu_wizard.download.listings import File, Listings
from gpu_wizard.download.remote_wheel import Budget, OverBudget, RemoteWheel, Unreadable
from gpu_wizard.model.network import Network
from tests.standins import indexes

LARGE = os.urandom(2**21)
WHEEL = indexes.zipped({"a/first.py": "cuda = '13.2'\n", "a/large.so": LARGE, "a/last.py": "end"})


@pytest.fixture
def opened(serve):
    with closing(Listings(Network(), largest_bytes=2**20)) as listings:

        def open_wheel(content=WHEEL, most_bytes=10**6, most_s=60, **options):
            server, budget = serve({"/a.whl": content}, **options), Budget(most_bytes, most_s)
            return RemoteWheel(File.at(f"{server.url}/a.whl"), listings, budget), server, budget

        yield open_wheel


def test_only_what_is_asked_for_is_fetched_and_all_of_that_is_counted(opened):
    wheel, server, budget = opened(faults=["cut"])
    assert wheel.find("a/first.py", r"cuda = '(.*)'") == "13.2" and wheel.text(".*last.py") == "end"
    assert LARGE.startswith(next(wheel.pieces("a/large.so")))
    assert 0 <= server.sent_bytes - budget.spent_bytes < 100 and budget.spent_bytes < 400_000


def test_reading_stops_at_the_limits(opened):
    wheel, server, _budget = opened()
    with pytest.raises(OverBudget, match=r"more than 1\.0 MB"):
        list(wheel.pieces("a/large.so"))
    assert server.sent_bytes <= 10**6
    with pytest.raises(OverBudget, match="too long"):
        opened(most_s=-1)[0].text("a/last.py")


def test_a_server_that_ignores_range_is_refused(opened):
    with pytest.raises(WizardError, match="too large"):
        opened(always="ignore-range")[0].text("a/last.py")


def swelling():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/last.py", bytes(2**23))
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        b"<html>",
        WHEEL[:-30],
        WHEEL[2**20 :],
        WHEEL.replace(b"a/last.pyend", b"a/last.pyEND"),
        swelling(),
    ],
    ids=["page", "no end", "no start", "changed", "swelling"],
)
def test_a_damaged_wheel_is_unreadable(opened, content):
    wheel = opened(content)[0]
    with pytest.raises(Unreadable, match=r"a\.whl is not laid out"):
        wheel.text("a/last.py"), wheel.text("a/first.py")
