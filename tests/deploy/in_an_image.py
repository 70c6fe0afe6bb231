"""The image of tests/deploy/application, against x86. The task `application` names this file."""

import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

from support.serving import DIRECT, address_in

# It runs its arguments in the image, on emulated s390x.
IN_IMAGE = os.environ["IN_IMAGE"]
APPLICATION = Path(__file__).with_name("application")
LETTERS = [
    f"<letter><body>{text} It was {number} euros.</body></letter>"
    for number in (3, 40, 2500)
    for text in (
        "Ada Moreno lost her card 4111 1111 1111 1111 in Łódź on Monday.",
        "Pay the claim to DE89 3704 0044 0532 0130 00 by 3 May, &amp; tell Tom Berg.",
        "The roof in Lisbon has water damage.",
        "Nothing here is personal.",
    )
]


def in_image(command):
    done = subprocess.run([IN_IMAGE, *shlex.split(command)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def test_it_runs_as_an_ordinary_user_with_no_compiler_and_no_wheels_left_in_it():
    assert in_image("sh -c 'id -u; uname -m; pwd'").split() == ["1001", "s390x", "/app"]
    assert in_image("sh -c 'command -v gcc; ls -d /wheelhouse /app/*.py; :'") == "/app/service.py"


def test_pip_check_passes():
    assert in_image("pip check") == "No broken requirements found."


def test_the_package_that_was_left_for_the_mainframe_rounds_as_on_x86():
    code = "import mainframe_probe as it; print(it.__file__, it.multiply_add(0.1, 10, -1))"
    assert in_image(f"python -c '{code}'").endswith("s390x-linux-gnu.so 0.0")


def test_it_serves_x86s_answers():
    code = "import sys, service\nfor each in sys.argv[1:]: print(service.answer(each).decode())"
    stock = [os.environ["STOCK_PYTHON"], "-B", "-c", code, *LETTERS]
    expected = subprocess.check_output(stock, cwd=APPLICATION).splitlines()
    kinds = {kind for each in expected for kind in json.loads(each)["counts"]}
    assert kinds == {"PERSON", "LOCATION", "DATE_TIME", "CREDIT_CARD", "IBAN_CODE"}
    assert len(set(expected)) == len(LETTERS)

    command = "gunicorn service:app -k uvicorn_worker.UvicornWorker -b 127.0.0.1:0 --preload"
    command += " --timeout 600 --no-control-socket"
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([IN_IMAGE, *command.split()], **options) as server:
        try:
            address = address_in(server.stderr)
            for letter, answer in zip(LETTERS, expected, strict=True):
                with DIRECT.open(f"{address}/letters", letter.encode(), 600) as response:
                    assert (response.read(), response.headers["x-loop"]) == (answer, "uvloop")
        finally:
            os.killpg(server.pid, signal.SIGTERM)
