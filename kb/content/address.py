"""An entry's id and area, which come from where its file lies."""

import os
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from kb.content.folders import pages_folder

NAME_RULE = "an id or an area is lower-case words joined by hyphens, in at most 80 characters"
LOCAL_AREA = "local"


def is_valid_name(name: str) -> bool:
    return len(name) <= 80 and bool(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name))


def as_name(text: str) -> str:
    """`NFS_quota` and "nfs quota" are nfs-quota. Letters of any language stay."""
    return re.sub(r"[\W_]+", "-", unicodedata.normalize("NFKC", text).lower()).strip("-")


class Address(NamedTuple):
    path: Path
    root: Path  # holds entries/ and verify/, or is a team's folder of pages
    id: str
    area: str
    is_local: bool  # a team's own, from KB_PATH

    @property
    def script_path(self) -> Path:
        return self.root / "verify" / self.area / f"{self.id.replace('-', '_')}.py"

    def resolve(self, link: str) -> Path:
        """The file that a relative link in the entry leads to."""
        return Path(os.path.normpath(self.path.parent / link))

    @property
    def fault(self) -> str:
        if self.is_local:
            return "" if 0 < len(self.id) <= 80 else "its name must be 1 to 80 letters or digits"
        if self.path.parent.parent != self.root / "entries":
            return "an entry belongs at entries/<area>/<id>.md"
        return "" if is_valid_name(self.id) and is_valid_name(self.area) else NAME_RULE


def own_address(root: Path, path: Path) -> Address:
    return Address(path, root, path.stem, path.parent.name, is_local=False)


def local_address(root: Path, path: Path) -> Address:
    *folders, _ = path.relative_to(pages_folder(root)).parts
    area = as_name(folders[0]) if folders else ""
    return Address(path, root, as_name(path.stem), area or LOCAL_AREA, is_local=True)
