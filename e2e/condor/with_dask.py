"""Sums squares on a worker that dask-jobqueue submits. The argument is this host's address."""

import os
import sys

from dask_jobqueue import HTCondorCluster
from distributed import Client


def square_in_job(number: int) -> int:
    assert "_CONDOR_SCRATCH_DIR" in os.environ, "this is no job"
    return number * number


def main() -> None:
    scheduler = {"host": sys.argv[1], "dashboard_address": None}
    with (
        HTCondorCluster(
            n_workers=1, cores=1, memory="512MiB", disk="100MiB", log_directory="logs", scheduler_options=scheduler
        ) as cluster,
        Client(cluster) as client,
    ):
        print(client.submit(sum, client.map(square_in_job, range(10))).result(timeout=80))


if __name__ == "__main__":
    main()
