"""Prints generated expressions, each with a tab and HTCondor's value. Usage: cases.py SEED COUNT"""

import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from datetime import datetime
from math import isfinite
from random import Random

from classad2 import ClassAd, ClassAdException, ExprTree, Value

from ads import JOB, MACHINE
from expressions import expression


def value(text: str) -> str:
    """In ClassAd syntax. The binding leaves a list's items unevaluated, and drops a time's type."""
    result = ExprTree(text).eval(JOB, MACHINE)
    match result:
        case Value():
            return str(result.name).lower()
        case list():
            return "{" + ", ".join(value(f"({text})[{index}]") for index in range(len(result))) + "}"
        case float():
            real = repr(result) if isfinite(result) else f'real("{result}")'
            return f"relTime({real})" if value(f"isRelTime({text})") == "true" else real
        case datetime():
            return f"absTime({value(f'int({text})')}, {value(f'splitTime({text}).Offset')})"
        case ClassAd():
            return repr(result)
        case _:
            return repr(ClassAd({"x": result}).lookup("x"))


def row(text: str) -> str:
    try:
        return f"{text}\t{value(text)}\n"
    except ClassAdException:
        return f"{text}\terror\n"
    except (ValueError, OverflowError, OSError):
        print(f"left out, as Python can't hold its value: {text}", file=sys.stderr)
        return ""


def main(seed: int, count: int) -> None:
    random = Random(seed)
    texts: dict[str, None] = {}
    while len(texts) < count:
        whole = random.random() < 0.04
        texts[expression(random, "W" if whole else "A", random.choice([1, 1, 2, 2, 3]), sure=whole)] = None
    library = ProcessPoolExecutor(1)
    for text in texts:
        try:
            sys.stdout.write(library.submit(row, text).result())
        except BrokenProcessPool:
            print(f"left out, as it crashes the library: {text}", file=sys.stderr)
            library.shutdown()
            library = ProcessPoolExecutor(1)
    library.shutdown()


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
