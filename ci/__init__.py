"""What the tasks in noxfile.py call. They share the wheelhouse builder's cache and its code."""

import os
import sys
from pathlib import Path

REPO = Path(__file__).resolve().parents[1]
_CACHES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("ENDIAN_SAFE_CACHE") or _CACHES / "thinc-endian-safe").resolve()

os.environ["ENDIAN_SAFE_CACHE"] = str(CACHE)
sys.path.insert(0, str(REPO / "deploy"))
