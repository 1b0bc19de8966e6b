"""The job and the machine that Kondor's tests use too."""

from pathlib import Path

import htcondor2
from classad2 import ClassAd

# This gives the library a pool's rules for scopes, and the functions that a pool adds, such as split().
htcondor2.reload_config()

CASES = Path(__file__).parent.parent / "tests" / "cases"
JOB = ClassAd((CASES / "job.ad").read_text())
MACHINE = ClassAd((CASES / "machine.ad").read_text())
