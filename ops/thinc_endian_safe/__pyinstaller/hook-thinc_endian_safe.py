"""What a PyInstaller bundle needs besides the modules that it sees us import."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

hiddenimports = collect_submodules("thinc_endian_safe", lambda name: "__" not in name)
datas = collect_data_files("thinc_endian_safe") + copy_metadata("thinc-endian-safe")
