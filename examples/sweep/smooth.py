"""Predicts each reading from those before it, and reports the mean error."""

import json
import statistics
import sys
from pathlib import Path

method, window = sys.argv[1], int(sys.argv[2])
predict = statistics.fmean if method == "mean" else statistics.median
readings = [float(line) for line in Path("readings.txt").read_text().split()]
errors = [abs(predict(readings[end - window : end]) - readings[end]) for end in range(window, len(readings))]
result = {"method": method, "window": window, "error": round(statistics.fmean(errors), 2)}
Path("result.json").write_text(json.dumps(result) + "\n")
