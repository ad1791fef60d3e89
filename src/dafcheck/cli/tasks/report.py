"""`dafcheck tasks report`."""

from pathlib import Path

import click

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.tasks import arguments

_FORMATS = {".json": "json", ".html": "html", ".htm": "html"}


@click.command("report")
@click.argument(
    "paths", metavar="RESULTS...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "html"]),
    help="[default: by the name given to --output, or else text]",
)
@click.option(
    "-k",
    "ks",
    type=click.IntRange(min=1),
    multiple=True,
    metavar="K",
    help="Give pass@K. May be repeated.  [default: 1, 5, 10, 100 and the number of samples]",
)
@arguments.clean
@options.output
def command(
    paths: tuple[Path, ...], form: str | None, ks: tuple[int, ...], clean: bool, output: Path | None
) -> Exit:
    """Give pass@k, outcomes and tokens for each model and task.

    RESULTS are files from `tasks score`, or folders from `tasks run`. Each further model is
    compared with the first, on the rows that both have answered. The HTML page also has a chart,
    and each failure's reason and diff.
    """
    from dafcheck.tasks.report import formats
    from dafcheck.tasks.report.summary import read_results, results_files, summarize, unmarked

    files = results_files(paths)
    options.refuse_to_overwrite(output, files)
    results = unmarked(read_results(files)) if clean else read_results(files)
    match form or (output and _FORMATS.get(output.suffix.lower())):
        case "html":
            kept = list(results)
            options.emit(formats.as_html(summarize(kept, ks), kept), output)
        case "json":
            options.emit(formats.as_json(summarize(results, ks)), output)
        case _:
            options.emit(formats.as_text(summarize(results, ks)), output)
    return Exit.OK
