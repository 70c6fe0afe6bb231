"""Fails if any of the package's modules import each other in a circle, even inside a function.

import-linter's own contract for this misses a circle through a package's `__init__`.
"""

import graphlib
import sys

import grimp

PACKAGE = "thinc_endian_safe"

graph = grimp.build_graph(PACKAGE, cache_dir=None)
# The package's own module imports nothing. It names the public API only for type checkers.
imports = {m: graph.find_modules_directly_imported_by(m) - {m} for m in graph.modules - {PACKAGE}}
try:
    graphlib.TopologicalSorter(imports).prepare()
except graphlib.CycleError as error:
    sys.exit(f"These import each other in a circle: {' -> '.join(reversed(error.args[1]))}")
