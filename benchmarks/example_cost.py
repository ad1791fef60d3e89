"""What examples add to an audit's processor time, with no model and no cache.

Each claim of CLAIMS that has examples is audited alone by one warm worker, with them and without.
The two take turns to go first. The time is that of this process, the worker and Z3.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import click
import psutil

from dafcheck.audit.claims import read_claims
from dafcheck.audit.pipeline import audit_claims
from dafcheck.audit.settings import Settings
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.dafny import answers
from dafcheck.models.choice import Access
from dafcheck.workers.pool import Pool

WARM_UPS = 3


def cpu_seconds() -> float:
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children(recursive=True)))


@click.command(help=__doc__)
@click.argument("paths", metavar="CLAIMS...", nargs=-1, required=True, type=Path)
@click.option("--every", default=1, metavar="N", help="Take only every Nth claim.")
def main(paths, every) -> Exit:
    files = [read_claims(path) for path in paths]
    chosen = [(file, claim) for file in files for claim in file.claims if claim.examples][::every]
    rows = defaultdict(list)
    with Pool(1) as pool:
        settings = Settings(pool, Access("none"), use_cache=False)
        for file, claim in chosen[:WARM_UPS]:
            audit_claims(replace(file, claims=(claim,)), settings)
        for number, (file, claim) in enumerate(chosen):
            seconds, failed = {}, False
            for examples in (claim.examples, ())[:: (-1) ** number]:
                pool.submit(answers.forget).result()
                one, before = (replace(claim, examples=examples),), cpu_seconds()
                [result] = audit_claims(replace(file, claims=one), settings).results
                seconds[bool(examples)] = cpu_seconds() - before
                failed = failed or any(example.is_failure for example in result.examples)
            for group in ("all", "an example fails" if failed else "every example holds"):
                rows[group].append((len(claim.examples), seconds[False], seconds[True]))
    click.echo(f"{'':20}{'claims':>8}{'examples':>10}{'without':>10}{'with':>10}{'added':>8}")
    for group, measured in sorted(rows.items()):
        count, without, with_them = map(sum, zip(*measured, strict=True))
        times = f"{without:>9.1f}s{with_them:>9.1f}s{with_them / without - 1:>8.0%}"
        click.echo(f"{group:20}{len(measured):>8}{count:>10}{times}")
    return Exit.OK


if __name__ == "__main__":
    raise SystemExit(invoke(main, "example_cost.py"))
