"""Keeps a run's passwords out of its journal, which people show, yet at hand for a retry."""

from pathlib import Path

from msgspec import structs

from gpu_wizard.base import files
from gpu_wizard.model.home import Home
from gpu_wizard.model.journal import Journal
from gpu_wizard.model.network import Network


def save_apart(journal: Journal, home: Home) -> None:
    """They are in a file that only the user can read, and only while steps are left."""
    network, bare, file = journal.network, journal.network.without_passwords(), _file(home)
    if bare == network or not journal.has_steps_left:
        forget(home)
    elif files.load(file, Network) != network:
        file.touch(0o600)
        files.save(file, network)
    files.save(home.journal, structs.replace(journal, network=bare))


def restored(journal: Journal, home: Home) -> Journal:
    network = files.load(_file(home), Network)
    is_its_own = network and network.without_passwords() == journal.network
    return structs.replace(journal, network=network) if is_its_own else journal


def forget(home: Home) -> None:
    files.remove(_file(home))


def _file(home: Home) -> Path:
    return home.state / "passwords.json"
