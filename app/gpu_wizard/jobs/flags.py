"""What a front was started with. It is small, so the window can paint before the core loads."""

from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.model import settings
from gpu_wizard.model.home import Home


@dataclass(frozen=True, kw_only=True)
class Flags:
    home_folder: str | None = None
    catalog_file: Path | None = None
    machine_file: Path | None = None
    profile_file: Path | None = None
    pack_folder: Path | None = None
    mirrors: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    proxy: str = ""

    @property
    def home(self) -> Home:
        return Home.at(self.home_folder) if self.home_folder else settings.home()
