"""`claimcheck` and `claimcheck-multi`: that tool's command lines, over our audit."""

import os
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import click

from dafcheck.cli import model_options, options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.cli.progress import progress_bar
from dafcheck.errors import Fault
from dafcheck.models.choice import Access
from dafcheck.version import __version__

SINGLE, MULTI = "claimcheck", "claimcheck-multi"
LANGUAGES = {"dafny": "Dafny", "lemmascript": "LemmaScript"}
SWITCHES = {"USE_VERTEX": "vertex", "USE_BEDROCK": "bedrock"}
FAILURE = 1
"""claimcheck has this one code for every usage error and every failure."""

_PATH = click.Path(path_type=Path)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Scripts written for claimcheck pass `"$FLAG"` for a flag that may be unset."""
        return super().parse_args(ctx, list(filter(None, args)))


@click.command(cls=_Command, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--mapping", "-m", type=_PATH, help='A JSON array of {"requirement", "lemmaName"}.')
@click.option("--dfy", type=_PATH, help='The source; in multi, for entries with no "file".')
@click.option("--module", metavar="NAME", help="The default for --domain.")
@click.option("--domain", "-d", metavar="NAME", help="A label for the subject matter.")
@click.option("--stdin", is_flag=True, help='Read {"claims", "domain"}, and write JSON.')
@click.option("--json", "as_json", is_flag=True, help="Write JSON, and not Markdown.")
@click.option("--verify", is_flag=True, help="Also verify each proof, and probe for defects.")
@click.option("--lang", type=click.Choice(list(LANGUAGES)), default="dafny", show_default=True)
@click.option("--single-prompt", is_flag=True, help="One structured call for each claim.")
@click.option("--naive", is_flag=True, help="One yes-or-no call for each claim.")
@click.option("--model", metavar="M", help="For the verdict, in any mode.  [default: sonnet]")
@model_options.informalize_model
@model_options.compare_model
@model_options.max_tokens
@model_options.access
@options.jobs
@options.no_cache
@click.option("--verbose", "-v", is_flag=True, help="Log each step to standard error.")
@click.version_option(__version__, message="%(prog)s (dafcheck) %(version)s")
def command(
    *,
    mapping: Path | None,
    dfy: Path | None,
    module: str | None,
    domain: str | None,
    stdin: bool,
    as_json: bool,
    verify: bool,
    lang: str,
    single_prompt: bool,
    naive: bool,
    access: Access,
    jobs: int | None,
    no_cache: bool,
    verbose: bool,
    **models: Any,
) -> None:
    """Check that each lemma says what its English requirement says.

    A completed run exits 0, whatever its verdicts. `dafcheck audit` fails on a finding.
    """
    from dafcheck.audit.examination import Depth
    from dafcheck.audit.judge.methods import Mode
    from dafcheck.audit.settings import Options, Settings
    from dafcheck.compat.claimcheck import inputs, outputs
    from dafcheck.compat.claimcheck.auditing import audited
    from dafcheck.workers.pool import Pool

    if stdin:
        claims, shape = inputs.from_stdin(), outputs.STDIN
    elif click.get_current_context().info_name == MULTI:
        claims, shape = inputs.from_files(mapping, dfy), outputs.MULTI
    else:
        claims, shape = inputs.from_file(mapping, dfy, module), outputs.SINGLE
    access = _with_a_model(access)
    mode = Mode.NAIVE if naive else Mode.SINGLE_PROMPT if single_prompt else Mode.TWO_PASS
    if mode is not Mode.TWO_PASS and models["model"]:
        models["compare_model"] = None  # With one pass, claimcheck prefers --model.
    depth = Depth.PROBE if verify else Depth.READ
    with Pool(jobs) as pool, nullcontext(_log) if verbose else progress_bar() as progress:
        settings = Settings(
            pool,
            access,
            mode,
            depth,
            use_cache=not no_cache,
            progress=progress,
            options=Options(uses_configuration=False),
            **models,
        )
        report = audited(claims, settings, domain, LANGUAGES[lang])
    outputs.show(report, shape if as_json or stdin else None)


def _with_a_model(access: Access) -> Access:
    """Its callers expect a verdict, so there is no falling back to `none`."""
    switched = (backend for variable, backend in SWITCHES.items() if _is_on(variable))
    access = replace(access, backend=access.backend or next(switched, None))
    if access.name == "none":
        raise Fault(
            "no model is configured; set ANTHROPIC_API_KEY, or pass --claude-code, --vertex or "
            "--bedrock. For the checks that need no model, run: dafcheck audit --backend none"
        )
    return access


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() not in ("", "0", "false", "no")


def _log(stage: str, done: int, total: int) -> None:
    click.echo(f"{stage}: {done} of {total} done", err=True)


def _run(name: str) -> NoReturn:
    code = invoke(command, name)
    sys.exit(code if code in (Exit.OK, Exit.INTERRUPTED) else FAILURE)


def main() -> NoReturn:
    _run(SINGLE)


def multi() -> NoReturn:
    _run(MULTI)
