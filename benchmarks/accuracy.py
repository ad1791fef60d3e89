"""Catches and false alarms of `dafcheck audit`, on any labelled claims folders.

Each FOLDER has a claims.json, and a labels.json in the same order whose entries have `expected`:
`confirmed` or `disputed`. They may also have `where`, `needs_english` or `set`, by which the
results are broken down, and `program`: two claims with one `program` never share a batch.
The figures are given again for the labels whose `labelled_by` is there, and is not `model`.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from dafcheck.audit.claims import read_claims
from dafcheck.audit.examples.result import Outcome, Standing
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

COLUMNS = ("claims", "disputed", "flagged", "by example", "forbidden", "confirmed", "no verdict")
LEGEND = """\
Flagged: Dafny alone found a defect or a warning. By example: an example failed.
Forbidden: the contract forbids an answer that an example expects."""

type Labelled = tuple[dict, ClaimResult]


def audited(settings: Settings, folder: Path, *, with_examples: bool) -> Iterator[Labelled]:
    claims, labels = (
        read_claims(folder / "claims.json"),
        json.loads(read_text(folder / "labels.json")),
    )
    if len(labels) != len(claims.claims):
        raise InputError(f"{folder}: {len(labels)} labels for {len(claims.claims)} claims")
    entries = [claim if with_examples else replace(claim, examples=()) for claim in claims.claims]
    rounds, seen = defaultdict(list), Counter()
    for number, label in enumerate(labels):
        program = label.get("program", number)
        rounds[seen[program]].append(number)
        seen[program] += 1
    for numbers in rounds.values():
        chosen = replace(claims, claims=tuple(entries[n] for n in numbers))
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
        "by example": any(example.is_failure for example in result.examples),
        "forbidden": any(example.outcome is Outcome.FORBIDDEN for example in result.examples),
        "confirmed": result.status is Status.CONFIRMED,
        "no verdict": result.status is Status.ERROR,
    }


def mistakes(label: dict, result: ClaimResult) -> Iterator[str]:
    """What a reader should look at: each wrong verdict, false alarm, miss and unproved dispute."""
    marked, judgement = marks(result), result.judgement
    name = f"{result.name} ({result.claim.file.name})"
    is_faithful = label["expected"] == "confirmed"
    if marked[wrong := "disputed" if is_faithful else "confirmed"]:
        said = result.discrepancy or result.error or judgement.comparison.explanation
        yield f"wrongly {wrong}: {name}: {said}"
    if is_faithful and marked["flagged"]:
        yield f"wrongly flagged: {name}: [{result.findings[0].probe}] {result.findings[0].message}"
    if not (is_faithful or marked["flagged"] or judgement or result.cause):
        yield f"not flagged: {name}: {label.get('why', '')}"
    if judgement and not judgement.comparison.match and judgement.standing is not Standing.PROVED:
        said = judgement.counterexample.message if judgement.counterexample else "There is none."
        yield f"no proved counter-example: {name}: {said}"


def share(part: int, whole: int) -> str:
    return f"{part} of {whole}" + (f" ({part / whole:.1%})" if whole else "")


def figures(results: Sequence[Labelled]) -> Iterator[str]:
    table = defaultdict(Counter)
    for label, result in results:
        for group in groups(label):
            table[group].update(name for name, marked in marks(result).items() if marked)
    yield f"{'':36}" + "".join(f"{name:>11}" for name in COLUMNS)
    for group, counts in sorted(table.items()):
        yield f"{group:36}" + "".join(f"{counts[name]:>11}" for name in COLUMNS)
    if examples := [example for _, result in results for example in result.examples]:
        proved = [example.is_proved for example in examples if example.is_failure]
        undecided = sum(example.outcome is Outcome.UNDECIDED for example in examples)
        yield f"Failed examples that Dafny proved: {share(sum(proved), len(proved))}."
        yield f"Examples undecided: {share(undecided, len(examples))}."
    if judgements := [result.judgement for _, result in results if result.judgement]:
        right = table["faithful"]["confirmed"] + table["flawed"]["disputed"]
        disputes = [each.standing for each in judgements if not each.comparison.match]
        proved = share(disputes.count(Standing.PROVED), len(disputes))
        withdrawn = [each.comparison.match for each in judgements if each.refuted]
        yield f"Right: {share(right, len(results))}."
        yield f"The model's disputes with a proved counter-example: {proved}."
        yield f"Asked again after a refutation: {len(withdrawn)}. Withdrawn: {sum(withdrawn)}."


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--no-examples", is_flag=True, help="Leave the claims' examples out.")
@model_options.access
@options.jobs
@options.no_cache
def main(folders, no_examples, access, jobs, no_cache) -> Exit:
    with Pool(jobs) as pool:
        settings = Settings(
            pool, replace(access, backend=access.backend or "none"), use_cache=not no_cache
        )
        results = [
            pair
            for folder in folders
            for pair in audited(settings, folder, with_examples=not no_examples)
        ]
    for mistake in sorted(mistake for pair in results for mistake in mistakes(*pair)):
        click.echo(f"{mistake}\n")
    click.echo("\n".join(figures(results)))
    if by_people := [pair for pair in results if pair[0].get("labelled_by", "model") != "model"]:
        click.echo("\n".join(["", "On the labels that people made:", *figures(by_people)]))
    click.echo(f"\n{LEGEND}")
    return Exit.UNFINISHED if any(result.cause for _, result in results) else Exit.OK


if __name__ == "__main__":
    raise SystemExit(invoke(main, "accuracy.py"))
