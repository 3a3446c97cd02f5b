"""Links CUDA's libraries into a package. base/edits.py says what such a module may use."""

import re
from pathlib import Path
from typing import Iterator, Tuple

_RPATH_NAME = re.compile(rb"@rpath/((lib(?:cu|nv)\w+)\.(\d+)(?:\.\d+)?\.dylib)")


def link_libraries(package: str, binaries: str, toolkit: str) -> Iterator[Tuple[Path, Path]]:
    """A wheel may ask for libcufft.10.0 where the toolkit has libcufft.10. Never across majors."""
    paths = [path for path in Path(package).glob(binaries) if not path.is_symlink()]
    for found in {found for path in paths for found in _RPATH_NAME.findall(path.read_bytes())}:
        name, stem, major = map(bytes.decode, found)
        fitting = [*Path(toolkit).glob(name), *sorted(Path(toolkit).glob(f"{stem}.{major}.*dylib"))]
        if fitting and not Path(package, name).exists():
            yield Path(package, name), fitting[0]
