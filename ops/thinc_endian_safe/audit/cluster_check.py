"""`endian-safe check --scheduler`."""

from ..check.checking import run_in_worker
from ..check.reports import CheckedWorker, ClusterCheckReport
from .workers import cluster


def run(scheduler: str) -> ClusterCheckReport:
    with cluster.connected(scheduler) as pool:
        answers = pool.by_address(run_in_worker)
    workers: list[CheckedWorker] = []
    for address, answer in answers.items():
        if isinstance(answer, BaseException):
            raise OSError(f"cannot check the worker {address}: {cluster.cause(answer)}")
        workers.append({**answer, "name": address})
    return {"ok": bool(workers) and all(worker["ok"] for worker in workers), "workers": workers}
