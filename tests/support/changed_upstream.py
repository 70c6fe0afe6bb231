"""Copies of upstream packages with some files edited, to put on PYTHONPATH."""

import shutil
from importlib import util
from pathlib import Path

AT_THE_END = ""


def edit(folder, path, old, new, site=None):
    """Everything that is not edited is a link. `site` holds another Python's packages."""
    package, *steps = path.split("/")
    source = site / package if site else Path(util.find_spec(package).origin).parent
    copy = folder / package
    for step in steps:
        if copy.is_symlink() or not copy.exists():
            _link_entries(source, copy)
        source, copy = source / step, copy / step
    text = copy.read_text("utf8")
    assert old in text, f"{path} no longer has {old!r}"
    copy.unlink()
    copy.write_text(text.replace(old, new) if old else f"{text}\n{new}\n", "utf8")


def _link_entries(source, copy):
    copy.unlink(missing_ok=True)
    copy.mkdir()
    for entry in source.iterdir():
        if entry.name == "__pycache__":  # An edited module's byte code must stay in the copy.
            _link_entries(entry, copy / entry.name)
        else:
            (copy / entry.name).symlink_to(entry)


def copy_of_ours(folder):
    """This package as it is installed, to change at will."""
    installed = Path(util.find_spec("thinc_endian_safe").origin).parent
    return shutil.copytree(installed, folder / installed.name)
