"""A real Dask scheduler and its workers, on loopback."""

import contextlib
import json
import subprocess
import sys
import time

from .helpers import environment

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_PATIENCE_SECONDS = 300


@contextlib.contextmanager
def cluster(folder, *workers, python=sys.executable):
    """Each worker is its settings. Gives the scheduler's address and the workers' processes."""
    folder.mkdir()
    address_file, log, processes = folder / "scheduler.json", folder / "log", []

    def start(program, *arguments, **settings):
        command = [python, "-m", f"distributed.cli.dask_{program}", *_LOOPBACK, *arguments]
        with log.open("a") as output:
            env = environment(DASK_TEMPORARY_DIRECTORY=str(folder), **settings)
            processes.append(subprocess.Popen(command, env=env, stdout=output, stderr=output))

    try:
        start("scheduler", "--port", "0", "--scheduler-file", address_file)
        for settings in workers:
            arguments = ("--no-nanny", "--nthreads", "1", "--scheduler-file", address_file)
            start("worker", *arguments, **settings)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while log.read_text().count("Registered to:") < len(workers):
            are_alive = all(process.poll() is None for process in processes)
            assert are_alive and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield json.loads(address_file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()
