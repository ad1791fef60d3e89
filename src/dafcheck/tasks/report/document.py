"""A report as JSON."""

import json
from dataclasses import asdict

from dafcheck.tasks.report.summary import Summary


def render(summary: Summary) -> str:
    runs = [
        {**asdict(run.setup), "tasks": [asdict(figures) for figures in run.tasks]}
        for run in summary.runs
    ]
    return json.dumps({"runs": runs, "versions": summary.versions}, indent=2)
