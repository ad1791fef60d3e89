"""A first and a repeated `dafcheck audit`, with no model, beside `dafny verify` of the same files.

Each FOLDER has a claims.json.
"""

import os
import tempfile
from pathlib import Path

import click
from usage import DAFCHECK, dafny_verify, measure

from dafcheck.audit.claims import read_claims


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(folders: tuple[Path, ...]) -> None:
    click.echo(f"{'seconds':16}{'dafny verify':>14}{'first audit':>18}{'repeated':>18}")
    for folder in folders:
        files = {claim.file for claim in read_claims(folder / "claims.json").claims if claim.file}
        peer = sum(dafny_verify(file).seconds for file in files)
        command = (*DAFCHECK, "audit", folder / "claims.json", "--backend=none", "--exit-zero")
        with tempfile.TemporaryDirectory() as cache:
            runs = [measure(*command, env=os.environ | {"DAFCHECK_CACHE": cache}) for _ in range(2)]
        if any(run.code for run in runs):
            raise click.ClickException(f"the audit of {folder} did not finish")
        ours = "".join(f"{run.seconds:10.2f} ({run.seconds / peer:4.2f}x)" for run in runs)
        click.echo(f"{folder.name:16}{peer:14.2f}{ours}")


if __name__ == "__main__":
    main()
