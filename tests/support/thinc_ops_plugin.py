"""A pytest plugin that runs Thinc's own tests of NumpyOps on our class instead."""

from thinc.backends import NumpyOps

from thinc_endian_safe import EndianSafeOps

swapped = []


def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        for name, value in parameters.items():
            if type(value) is NumpyOps:
                parameters[name] = EndianSafeOps(use_blis=value.use_blis)
                swapped.append(item)


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"{len(swapped)} tests were given EndianSafeOps")
