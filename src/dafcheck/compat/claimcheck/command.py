"""`claimcheck` and `claimcheck-multi`: that tool's command lines, over our audit."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from dafcheck.cli import model_options, options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.cli.progress import Report as Progress
from dafcheck.cli.progress import progress_bar
from dafcheck.errors import Fault
from dafcheck.models.choice import Access
from dafcheck.version import __version__

if TYPE_CHECKING:
    from dafcheck.audit.judge.methods import Mode

SINGLE, MULTI = "claimcheck", "claimcheck-multi"
LANGUAGES = {"dafny": "Dafny", "lemmascript": "LemmaScript"}
SWITCHES = {"USE_VERTEX": "vertex", "USE_BEDROCK": "bedrock"}
FAILURE = 1
"""claimcheck has this one code for every usage error and every failure."""

_PATH = click.Path(path_type=Path)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Scripts written for claimcheck pass `"$FLAG"` for a flag that may be unset."""
        return super().parse_args(ctx, [each for each in args if each])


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
@click.option("--informalize-model", metavar="M", help="For the blind pass.  [default: haiku]")
@click.option("--compare-model", metavar="M", help="For the second pass.  [default: --model]")
@click.option("--max-tokens", type=click.IntRange(min=1), metavar="N", help="For one reply.")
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
    model: str | None,
    informalize_model: str | None,
    compare_model: str | None,
    max_tokens: int | None,
    access: Access,
    jobs: int | None,
    no_cache: bool,
    verbose: bool,
) -> None:
    """Check that each lemma says what its English requirement says.

    A completed run exits 0, whatever its verdicts. `dafcheck audit` fails on a finding.
    """
    from dafcheck.audit.auditor import Auditor
    from dafcheck.audit.examination import Depth
    from dafcheck.compat.claimcheck import inputs as claimcheck_input
    from dafcheck.compat.claimcheck import outputs as claimcheck_output
    from dafcheck.workers.pool import Pool

    multi = click.get_current_context().info_name == MULTI
    if stdin:
        claims, shape = claimcheck_input.from_stdin(), claimcheck_output.STDIN
    elif multi:
        claims, shape = claimcheck_input.from_files(mapping, dfy), claimcheck_output.MULTI
    else:
        claims, shape = claimcheck_input.from_file(mapping, dfy, module), claimcheck_output.SINGLE
    access = _with_a_model(access)
    preferred = (model, compare_model) if single_prompt or naive else (compare_model, model)
    # A server of one's own seldom has two models, and never one named after a tier.
    blind_default = model if access.name == "openai" and model else "haiku"
    with Pool(jobs) as pool, _log() if verbose else progress_bar() as progress:
        auditor = Auditor(
            pool,
            access,
            _mode(single_prompt=single_prompt, naive=naive),
            Depth.PROBE if verify else Depth.READ,
            informalize_model or blind_default,
            next(filter(None, preferred), "sonnet"),
            max_tokens,
            LANGUAGES[lang],
            use_cache=not no_cache,
            progress=progress,
        )
        report = auditor.audit(claims, domain=domain)
    claimcheck_output.show(report, shape if as_json or stdin else None)


def _mode(*, single_prompt: bool, naive: bool) -> "Mode":
    from dafcheck.audit.judge.methods import Mode

    return Mode.NAIVE if naive else Mode.SINGLE_PROMPT if single_prompt else Mode.TWO_PASS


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


@contextmanager
def _log() -> Iterator[Progress]:
    yield lambda stage, done, total: click.echo(f"{stage}: {done} of {total} done", err=True)


def _run(name: str) -> NoReturn:
    code = invoke(command, name)
    sys.exit(code if code in (Exit.OK, Exit.INTERRUPTED) else FAILURE)


def main() -> NoReturn:
    _run(SINGLE)


def multi() -> NoReturn:
    _run(MULTI)
