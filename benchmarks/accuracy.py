"""Catches and false alarms of `dafcheck audit`, on any labelled claims folders.

Each FOLDER has a claims.json, and a labels.json in the same order whose entries have `expected`:
`confirmed` or `disputed`. They may also have `where`, `needs_english` or `set`, by which the
results are broken down, and `program`: two claims with one `program` never share a batch.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from dafcheck.audit.claims import read_claims
from dafcheck.audit.finding import Level
from dafcheck.audit.pipeline import audit_claims
from dafcheck.audit.result import ClaimResult, Status
from dafcheck.audit.settings import Settings
from dafcheck.cli import model_options, options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.errors import InputError
from dafcheck.storage.files import read_text
from dafcheck.workers.pool import Pool

COLUMNS = ("claims", "disputed", "flagged", "confirmed", "no verdict")


def audited(settings: Settings, folder: Path) -> Iterator[tuple[dict, ClaimResult]]:
    claims, labels = (
        read_claims(folder / "claims.json"),
        json.loads(read_text(folder / "labels.json")),
    )
    if len(labels) != len(claims.claims):
        raise InputError(f"{folder}: {len(labels)} labels for {len(claims.claims)} claims")
    rounds, seen = defaultdict(list), Counter()
    for number, label in enumerate(labels):
        program = label.get("program", number)
        rounds[seen[program]].append(number)
        seen[program] += 1
    for numbers in rounds.values():
        chosen = replace(claims, claims=tuple(claims.claims[n] for n in numbers))
        report = audit_claims(chosen, settings, domain=claims.domain or folder.resolve().name)
        yield from zip((labels[n] for n in numbers), report.results, strict=True)


def groups(label: dict) -> Iterator[str]:
    if label["expected"] == "confirmed":
        yield "faithful"
        return
    yield "flawed"
    if label.get("where") == "proof":
        yield "flawed, in the proof"
    elif label.get("needs_english") is False:
        yield "flawed, elsewhere, needs no English"
    if label.get("needs_english") is False:
        yield "flawed, needs no English"
    if "set" in label:
        yield f"flawed, {label['set']}"


def marks(result: ClaimResult) -> dict[str, bool]:
    disputed = result.status in (Status.DISPUTED, Status.VERIFY_FAILED)
    return {
        "claims": True,
        "disputed": disputed,
        "flagged": any(each.level is not Level.NOTE for each in result.findings),
        "confirmed": result.status is Status.CONFIRMED,
        "no verdict": result.status is Status.ERROR,
    }


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@model_options.access
@options.jobs
@options.no_cache
def main(folders, access, jobs, no_cache) -> Exit:
    table = defaultdict(Counter)
    with Pool(jobs) as pool:
        settings = Settings(
            pool, replace(access, backend=access.backend or "none"), use_cache=not no_cache
        )
        results = [pair for folder in folders for pair in audited(settings, folder)]
    for label, result in results:
        for group in groups(label):
            table[group].update(name for name, marked in marks(result).items() if marked)
        wrong = "disputed" if label["expected"] == "confirmed" else "confirmed"
        if marks(result)[wrong]:
            said = result.discrepancy or result.error or result.judgement.comparison.explanation
            click.echo(f"wrongly {wrong}: {result.name} ({result.claim.file.name}): {said}\n")
    click.echo(f"{'':36}" + "".join(f"{name:>11}" for name in COLUMNS))
    for group, counts in sorted(table.items()):
        click.echo(f"{group:36}" + "".join(f"{counts[name]:>11}" for name in COLUMNS))
    right = table["faithful"]["confirmed"] + table["flawed"]["disputed"]
    if any(result.judgement for _, result in results):
        click.echo(f"Right: {right} of {len(results)}.")
    click.echo("Flagged means that Dafny alone proved a defect or a warning.")
    return Exit.UNFINISHED if any(result.cause for _, result in results) else Exit.OK


if __name__ == "__main__":
    raise SystemExit(invoke(main, "accuracy.py"))
