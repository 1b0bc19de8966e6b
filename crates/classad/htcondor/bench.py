"""Times expressions in a match, in Kondor and in HTCondor's library. It fails unless Kondor is faster at each."""

import subprocess
import sys
from timeit import repeat

from classad2 import ExprTree

from ads import JOB, MACHINE

WORK = {
    "A typical requirement": str(JOB.lookup("Requirements")),
    "The machine's start policy": "TARGET.Start",
    "A label, a list and a pattern": 'TARGET.Labels["example.com/rack"] != "r7"'
    ' && stringListMember("geant4", TARGET.Software) && regexp("^n[0-9]+", TARGET.Machine)',
}
TIME_KONDOR = "cargo run --quiet --locked --release -p kondor-classad --example time_eval --".split()
COPIES, CALLS, BATCHES, ROUNDS = 50, 50, 40, 3


def call_nanoseconds(text: str, copies: int) -> float:
    expr = ExprTree(" && ".join([f"({text})"] * copies))
    if expr.eval(JOB, MACHINE) is not True:
        sys.exit(f"not true in HTCondor: {text}")
    return min(repeat(lambda: expr.eval(JOB, MACHINE), number=CALLS, repeat=BATCHES)) / CALLS * 1e9


def measure(text: str) -> tuple[float, float]:
    """Kondor's whole call, and what one more copy adds to HTCondor's, which leaves out the binding and the set-up."""
    rounds = [
        (
            float(subprocess.check_output([*TIME_KONDOR, text])),
            call_nanoseconds(text, 1),
            call_nanoseconds(text, 1 + COPIES),
        )
        for _ in range(ROUNDS)
    ]
    kondor, one, many = map(min, zip(*rounds, strict=True))
    return kondor, (many - one) / COPIES


def main() -> None:
    times = {name: measure(text) for name, text in WORK.items()}
    print("| Expression | Kondor | HTCondor | Times as fast |\n|---|---|---|---|")
    for name, (kondor, htcondor) in times.items():
        print(f"| {name} | {kondor:.0f} ns | {htcondor:.0f} ns | {htcondor / kondor:.1f} |")
    if any(kondor >= htcondor for kondor, htcondor in times.values()):
        sys.exit("Kondor is not faster at each")


if __name__ == "__main__":
    main()
