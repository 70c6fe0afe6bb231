"""Copies of upstream packages with one file edited or left out, to put on PYTHONPATH."""

import shutil
from importlib import util
from pathlib import Path


def edit(folder, path, old=None, new=None):
    """Without `old`, the file is left out. Everything that is not edited is a link."""
    package, *steps = path.split("/")
    source, copy = Path(util.find_spec(package).origin).parent, folder / package
    for step in steps:
        if copy.is_symlink():
            copy.unlink()
        if not copy.exists():
            copy.mkdir()
            for entry in source.iterdir():
                # Byte code is not shared, or the edited module's would be written to the original.
                if entry.name != "__pycache__":
                    (copy / entry.name).symlink_to(entry)
        source, copy = source / step, copy / step
    text = copy.read_text("utf8")
    copy.unlink()
    if old is not None:
        assert old in text
        copy.write_text(text.replace(old, new), "utf8")


def copy_of_ours(folder):
    """This package as it is installed, to change at will."""
    installed = Path(util.find_spec("thinc_endian_safe").origin).parent
    return shutil.copytree(installed, folder / installed.name)
