"""What a PyInstaller bundle needs besides the modules that it sees us import."""

from importlib import util
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from thinc_endian_safe.backend import replaced
from thinc_endian_safe.hooks.registry import HOOKS

hiddenimports = collect_submodules("thinc_endian_safe", lambda name: "__" not in name)
datas = collect_data_files("thinc_endian_safe") + copy_metadata("thinc-endian-safe")

# The guards and the sums hooks read upstream's source, which a bundle otherwise leaves out.
_parts = [part for hook in HOOKS for part in hook.parts]
_paths = {*replaced.LOGIC, *(path for part in _parts for path in part.relies_on)}
_paths |= {part.module.replace(".", "/") + ".py" for part in _parts}
for _path in sorted(_paths):
    _package = util.find_spec(_path.partition("/")[0])
    if (
        _package
        and _package.origin
        and (_file := Path(_package.origin).parents[1] / _path).exists()
    ):
        datas.append((str(_file), str(Path(_path).parent)))
