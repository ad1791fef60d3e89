"""CPU time and peak memory of `dafcheck audit` as the claims grow, against a loopback mock.

    ./run exec python benchmarks/claimcheck_scale.py [--inline] [--no-probes] [SIZE...]

The claims name lemmas of one file, or each brings its own code. Every run has an empty cache and
one Dafny worker, and fails unless each claim comes back in its place with its own verdict.
"""

import json
import tempfile
from pathlib import Path

import click
from claimcheck_parity import Json, matches, mock_environment
from usage import DAFCHECK, measure

SIZES = (250, 500, 1000, 2000)
SHARED = "predicate Valid(x: int) { x >= 0 }\n"


def lemma(n: int) -> str:
    return f"lemma L{n}(x: int)\n  requires Valid(x)\n  ensures Add{n}(x) >= {n}\n{{}}\n"


def write_claims(folder: Path, size: int, *, inline: bool) -> list[Json]:
    """Each lemma has a definition of its own, and one that they all share."""
    codes = [f"function Add{n}(x: int): int {{ x + {n} }}\n{lemma(n)}" for n in range(size)]
    claims = [
        {"requirement": f"At least {n}", "lemmaName": f"L{n}"}
        | ({"dafnyCode": SHARED + code} if inline else {"file": "lemmas.dfy"})
        for n, code in enumerate(codes)
    ]
    (folder / "lemmas.dfy").write_text(SHARED + "".join(codes), "utf-8")
    (folder / "claims.json").write_text(json.dumps(claims), "utf-8")
    return claims


def audited(folder: Path, size: int, *, inline: bool, flags: list[str]) -> str:
    claims = write_claims(folder, size, inline=inline)
    audit = "audit claims.json --backend anthropic --jobs 1 --exit-zero --format json -o out.json"
    with mock_environment(folder / "cache") as environment:
        usage = measure(*DAFCHECK, *audit.split(), *flags, cwd=folder, env=environment)
    if usage.code:
        raise click.ClickException(f"the audit of {size} claims exited {usage.code}")
    results = json.loads((folder / "out.json").read_bytes())["results"]
    wanted = [
        (each["lemmaName"], "confirmed" if matches(each["requirement"], lemma(n)) else "disputed")
        for n, each in enumerate(claims)
    ]
    if [(each["lemmaName"], each["status"]) for each in results] != wanted:
        raise click.ClickException(f"of {size} claims, some were lost or got another's verdict")
    seconds, peak = sum(usage.cpu.values()), usage.peak
    each = 1000 * seconds / size
    return f"{size:5} claims: {seconds:6.1f} s of CPU ({each:3.0f} ms each), {peak >> 20:5} MiB"


@click.command(help=__doc__)
@click.argument("sizes", nargs=-1, type=click.IntRange(min=1))
@click.option("--inline", is_flag=True, help="Give each claim its code, and not a file.")
@click.option("--no-probes", is_flag=True, help="Verify and judge, but do not probe.")
def main(sizes: tuple[int, ...], inline: bool, no_probes: bool) -> None:
    flags = ["--no-probes"] if no_probes else []
    for size in sizes or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            click.echo(audited(Path(folder), size, inline=inline, flags=flags))


if __name__ == "__main__":
    main()
