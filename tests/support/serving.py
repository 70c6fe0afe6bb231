"""Talks to a server that a test has started."""

import re
import urllib.request

# A proxy in the environment must not get requests for this machine.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def address_in(log):
    """Reads on until the server says where it listens."""
    printed = ""
    for line in log:
        printed += line
        if address := re.search(r"http://127\.0\.0\.1:\d+", line):
            return address[0]
    raise AssertionError(f"the server did not start:\n{printed}")
