"""Prints a report with one decision a line, for FileCheck."""

import json
import sys
from pathlib import Path

for decision in json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["decisions"]:
    print("@{function}: {rule} {verdict}: {reason}".format(**decision))
