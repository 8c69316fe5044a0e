"""How metrics' names refer to the series in a folder of event files."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple


class Series(NamedTuple):
    folder: str
    """Relative to the collector's folder, which is `.`."""
    tag: str

    def has_name(self, name: str, root: PurePosixPath) -> bool:
        """A name is the tag, after any number of the last folders on its path. `root` begins that path."""
        if not name.endswith(self.tag):
            return False
        return name in (self.tag, self._exact_name) or (
            name.endswith(f"/{self.tag}") and f"{root / self.folder}/{self.tag}".endswith(f"/{name}")
        )

    def full_name(self, among: Sequence["Series"], root: PurePosixPath) -> str:
        """The shortest name that is only its own: outer folders often have a date, and differ by trial."""
        folders = (root / self.folder).parts[1:]
        for count in range(len(folders) + 1):
            name = "/".join([*folders[len(folders) - count :], self.tag])
            if not any(other != self and other.has_name(name, root) for other in among):
                return name
        return self._exact_name

    @property
    def _exact_name(self) -> str:
        """Tells the tag `val/loss` from the tag `loss` in a folder `val` beside it."""
        return f"{self.folder}//{self.tag}"
