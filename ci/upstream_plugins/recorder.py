"""Writes each test's outcome to the file that OUTCOMES names."""

import json
import os


def pytest_collection_modifyitems(items):
    for item in items:
        # As an argument to --pyargs, which means the same test in any environment.
        module = str(item.path).rpartition("site-packages/")[2][:-3].replace("/", ".")
        item.user_properties.append(("id", f"{module}::{item.nodeid.partition('::')[2]}"))


def pytest_runtest_logreport(report):
    if report.when == "call" or report.failed:
        with open(os.environ["OUTCOMES"], "a") as file:
            print(json.dumps([dict(report.user_properties)["id"], report.outcome]), file=file)
