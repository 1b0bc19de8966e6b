"""Prints each job's events on one line, as HTCondor's own library reads them from a log."""

import sys

import htcondor2

# How many of these a job has depends on how long it runs.
PROGRESS = {htcondor2.JobEventType.FILE_TRANSFER, htcondor2.JobEventType.IMAGE_SIZE}


def main() -> None:
    jobs: dict[int, list[str]] = {}
    for event in htcondor2.JobEventLog(sys.argv[1]).events(stop_after=0):
        if event.type not in PROGRESS:
            words = jobs.setdefault(event.proc, [])
            words.append(event.type.name)
            if "ReturnValue" in event:
                words.append(str(event["ReturnValue"]))
    for proc, words in sorted(jobs.items()):
        print(proc, *words)


if __name__ == "__main__":
    main()
