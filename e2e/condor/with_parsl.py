"""Sums cubes on a worker that Parsl submits. The argument is this host's address."""

import os
import sys

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.providers import CondorProvider


def cube_in_job(number: int) -> int:
    import os

    assert "_CONDOR_SCRATCH_DIR" in os.environ, "this is no job"
    return number**3


def main() -> None:
    # Parsl finds its interchange and its workers by the PATH.
    path = f"{sys.prefix}/bin"
    os.environ["PATH"] += f":{path}"
    provider = CondorProvider(cores_per_slot=1, mem_per_slot=1, worker_init=f"export PATH={path}:/usr/bin:/bin")
    executor = HighThroughputExecutor(provider=provider, address=sys.argv[1], max_workers_per_node=1)
    with parsl.load(parsl.Config(executors=[executor], strategy_period=0.2, usage_tracking=0)):
        cubes = [parsl.python_app(cube_in_job)(number) for number in range(10)]
        print(sum(cube.result(timeout=80) for cube in cubes))


if __name__ == "__main__":
    main()
