"""One rank of a trainer, for serve.py. It has only the downloaded rewards.py, and no dafcheck.

Its arguments are that file and the server's address. It reads one line of JSON with its batches,
and prints their outcomes.
"""

import importlib.util
import json
import runpy
import sys

if importlib.util.find_spec("dafcheck"):
    sys.exit("this Python can import dafcheck, so it shows nothing")
compute_score = runpy.run_path(sys.argv[1])["compute_score"]
print(sys.version.split()[0], flush=True)
outcomes = [
    [score["outcome"] for score in compute_score(**batch, server=sys.argv[2], patience=120)]
    for batch in json.loads(sys.stdin.readline())
]
print(json.dumps(outcomes))
