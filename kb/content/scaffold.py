"""The two files that a new entry starts from."""

from pathlib import Path
from string import Template

from kb.content.address import NAME_RULE, is_valid_name, own_address
from kb.content.folders import entry_files
from kb.errors import InputError
from kb.text import one_line

_TEMPLATES = Path(__file__).parent / "templates"


def write_new_entry(root: Path, area: str, entry_id: str) -> tuple[Path, Path]:
    """Returns the paths of the entry and its script. Nothing is ever overwritten."""
    for name in (entry_id, area):
        if not is_valid_name(name):
            raise InputError(f"'{one_line(name)}' will not do: {NAME_RULE}")
    entry = root / "entries" / area / f"{entry_id}.md"
    script = own_address(root, entry).script_path
    for path in (*entry_files(root / "entries"), script):
        if path.stem in (entry_id, script.stem) and path.exists():
            raise InputError(f"{path} already exists")
    values = {"link": f"../../{script.relative_to(root).as_posix()}", "script": script.name}
    try:
        for path in (entry, script):
            path.parent.mkdir(parents=True, exist_ok=True)
        for path, name in ((entry, "entry.md"), (script, "script.py")):
            template = Template((_TEMPLATES / f"{name}.template").read_text(encoding="utf-8"))
            path.write_text(template.substitute(values), encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}") from None
    return entry, script
