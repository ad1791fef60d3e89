"""Records the fixtures of a release, with that release. See README.md.

The models are `fake_judge` and a script of answers, behind a loopback server.
"""

import json
import os
import pkgutil
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from fake_judge import answer_files, judge
from mock_provider import MockProvider
from released import pins

MODES = ("two-pass", "single-prompt", "naive")
WAIVED = ("RefundIsCovered", "NeverShort", "FloatIsCovered", "RefundIsRepeatable", "SaleAdds")
COMMANDS = ("", "audit", "explain", "init", "waive", "guard", "mcp", "doctor")
TASK_COMMANDS = ("build", "run", "score", "report")
FUNCTIONS = (
    "audit:audit",
    "audit:explain",
    "audit:Report.render",
    "audit:Report.to_dict",
    "guard:check_edit",
    "guard:check_working_tree",
    "tasks:user_message",
    "tasks:score",
    "tasks.prompts:messages",
    "tasks.rewards:trl_reward",
    "tasks.rewards:compute_score",
)
ENUMS = ("audit:Status", "guard:Rule")
UNDOCUMENTED = ("runner",)
"""Parameters that docs/api.md does not give."""


def run(line, stdin=""):
    done = pins.run_script(*shlex.split(line), folder=Path.cwd(), stdin=stdin)
    assert done.returncode in (0, 1), f"{line}: {done.stderr}"
    return done


def write(name, data):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    lines = map(json.dumps, data) if path.suffix == ".jsonl" else [json.dumps(data, indent=1)]
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def record_audits(model):
    shop = f"--replies shop/replies {model}"
    for mode in MODES:
        run(f"dafcheck audit shop/claims.json --mode {mode} {shop}")
    run(f"claimcheck -m shop/mapping.json --dfy shop/shop.dfy {shop}")
    run(f"claimcheck --stdin --lang lemmascript {shop}", Path("shop/lemmascript.json").read_text())
    run(f"dafcheck audit probes/claims.json --replies probes/replies {model}")
    # `waive` has no `--replies`, so it covers a model's dispute without seeing it.
    for name in (*WAIVED, "SaleIsRepeatable"):
        run(f"dafcheck waive shop/claims.json {name} --reason 'Accepted for {name}.'")
    by_files("audit shapes/claims.json --no-probes", "shapes/requests", judge)
    # Without its stored answers, a replay has to find and read the reply files.
    shutil.rmtree("shapes/requests/claims")


def by_files(command, folder, answer):
    arguments = shlex.split(f"{command} --backend files --replies {folder}")
    while pins.run_script("dafcheck", *arguments, folder=Path.cwd()).returncode == 3:
        assert answer_files(Path(folder), answer)


def record_tasks():
    run("dafcheck tasks build corpus -o rows")
    rows = [row for path in sorted(Path("rows").glob("*.jsonl")) for row in pins.read(path)]
    rows = {row["id"]: row for row in rows if "task" in row and "output" in row}
    loop, spec = rows["division__li"], rows["division__sg"]
    answers = [(row["id"], row["output"]) for row in rows.values()] + [
        (loop["id"], ""),
        (loop["id"], "```dafny\nmethod Divide(\n```"),
        (loop["id"], loop["modified_input"]),
        (loop["id"], loop["output"].replace("quotient + 1", "1 + quotient")),
        (spec["id"], spec["output"].replace("0 <= remainder < divisor", "0 <= remainder")),
    ]
    write("answers.jsonl", [{"id": name, "answer": answer} for name, answer in answers])

    def solve(_system, user, _schema=None):
        """The first try at the loop's invariants fails, so that the run holds a second."""
        row = next(row for row in rows.values() if row["modified_input"].strip() in user)
        fails = row["modified_input"] == loop["modified_input"] and "unverified" not in user
        return f"```dafny\n{row['modified_input' if fails else 'output']}\n```"

    with MockProvider(solve) as mock:
        run(f"{Path('run.txt').read_text()} {shlex.join(mock.flags())}")
    by_files(
        "tasks run rows --task termination -o by-files",
        "requests",
        lambda system, user: json.dumps({"answer": solve(system, user)}),
    )
    shutil.rmtree("by-files")


def record_reports():
    for name, command in pins.read(Path("commands.json")).items():
        stdin = Path(command["stdin"]).read_text("utf-8") if "stdin" in command else ""
        done = run(command["line"], stdin)
        assert done.returncode == command["exit"], f"{name}: {done.stderr}"
        report = pins.parse(done.stdout, Path(name).suffix)
        if keep := command.get("keep"):
            report = {"results": [only(keep, each) for each in report["results"]]}
        write(f"reports/{name}", report)


def only(fields, data):
    if isinstance(data, list):
        return [only(fields, each) for each in data]
    if isinstance(data, dict):
        return {name: only(fields, value) for name, value in data.items() if name in fields}
    return data


def record_surface():
    lines = [f"dafcheck {each}".strip() for each in COMMANDS]
    lines += [f"dafcheck tasks {each}" for each in TASK_COMMANDS]
    lines += ["claimcheck", "claimcheck-multi"]
    write("flags.json", {line: pins.flags(run(f"{line} --help").stdout) for line in lines})
    found = {f"dafcheck.{n}": pkgutil.resolve_name(f"dafcheck.{n}") for n in FUNCTIONS + ENUMS}
    functions = {
        name: [each for each in pins.parameters(value) if each[0] not in UNDOCUMENTED]
        for name, value in found.items()
        if not isinstance(value, type)
    }
    enums = {
        name: {each.name: each.value for each in value}
        for name, value in found.items()
        if isinstance(value, type)
    }
    write("api.json", {"functions": functions, "enums": enums})


def main(release):
    if (release / "reports").exists():
        sys.exit(f"{release} is recorded already, and a release is never recorded again")
    with tempfile.TemporaryDirectory() as scratch, MockProvider(judge) as mock:
        folder = Path(scratch, "project")
        pins.copy(release, folder)
        os.environ.update(mock.environment(), DAFCHECK_CACHE=str(Path(scratch, "cache")))
        os.chdir(folder)
        record_audits(shlex.join(mock.flags()))
        record_tasks()
        shutil.copytree(folder, release, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git"))
        # The reports are those of a replay, which also writes files that are not to be kept.
        record_reports()
        record_surface()
        shutil.copytree("reports", release / "reports")
        for name in ("flags.json", "api.json"):
            shutil.copy(name, release)
        os.chdir(release)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
