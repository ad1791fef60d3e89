"""Runs claimcheck itself and ours against one loopback mock, and compares their JSON.

    ./run exec python benchmarks/claimcheck_parity.py PATH/TO/claimcheck

That checkout needs `npm ci`, and dafny-replay beside it. The mock's verdict is one bit of a hash of
the requirement and the contract that it is sent. So the statuses agree only if both tools find the
same contract for each claim, and give each reply back to the claim that it is about.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import click

DOMAINS = ("counter", "kanban", "colorwheel", "canon", "delegation-auth")
MODES = {"two-pass": [], "single-prompt": ["--single-prompt"], "naive": ["--naive"]}
KEPT_VARIABLES = ("PATH", "HOME", "DOTNET_ROOT", "DAFCHECK_Z3", "XDG_CACHE_HOME")
"""Neither tool sees any other, so neither can find a real key or service."""

type Json = dict[str, Any]

_CODE = re.compile(r"```dafny\n(.*?)\n```", re.DOTALL)
_PAIR = re.compile(r'^### Requirement (\d+): "(.*)"$', re.MULTILINE)


def matches(requirement: str, code: str) -> bool:
    """From the parameters and clauses alone, since one tool sends a name, comments and a body."""
    contract = re.split(r"\n\s*\{|\{\s*\}\s*$", re.sub(r"//.*", "", code))[0].partition("(")[2]
    return hashlib.sha256("".join((requirement + contract).split()).encode()).digest()[0] % 2 == 0


def filled(schema: Json, match: bool, **given: object) -> Json:
    """An object of either tool's schema that gives this verdict."""
    known = {
        "match": match,
        "discrepancy": "" if match else "It leaves out a case.",
        "weakeningType": "none" if match else "missing-case",
        "verdict": "JUSTIFIED" if match else "NOT_JUSTIFIED",
        "ensuresMatchesNL": "Yes" if match else "No",
        "vacuous": False,
        "strength": "moderate",
        "confidence": 1,
        **given,
    }
    return {name: known.get(name, "Some words.") for name in schema["properties"]}


def answer_ours(body: Json) -> Json:
    schema = body["output_config"]["format"]["schema"]["properties"]["items"]["items"]
    return {
        "items": [
            filled(
                schema, matches(each.get("requirement", ""), "\n".join(each["code"])), id=each["id"]
            )
            for each in json.loads(body["messages"][0]["content"])["items"]
        ]
    }


def answer_theirs(body: Json) -> Json:
    prompt, schema = body["messages"][0]["content"], body["tools"][0]["input_schema"]
    codes = _CODE.findall(prompt)
    names = [re.findall(r"lemma\s+(\w+)", code)[0] for code in codes]
    if readings := schema["properties"].get("informalizations"):
        return {"informalizations": [filled(readings["items"], True, lemmaName=n) for n in names]}
    if verdicts := schema["properties"].get("comparisons"):
        pairs = zip(_PAIR.findall(prompt), codes, names, strict=True)
        return {
            "comparisons": [
                filled(verdicts["items"], matches(r, code), lemmaName=name, requirementIndex=int(n))
                for (n, r), code, name in pairs
            ]
        }
    return filled(schema, matches(re.findall(r"^> (.*)", prompt, re.MULTILINE)[0], codes[0]))


class Mock(BaseHTTPRequestHandler):
    """The Messages API: claimcheck forces a tool call, and we stream text."""

    def log_message(self, format: str, *arguments: object) -> None:
        pass

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        usage = {"input_tokens": 100, "output_tokens": 20}
        message = {"id": "m", "role": "assistant", "model": body["model"], "usage": usage}
        if "tools" in body:
            call = {"type": "tool_use", "id": "t", "input": answer_theirs(body)}
            self._send("application/json", json.dumps(message | {"content": [call]}))
            return
        delta = {"type": "text_delta", "text": json.dumps(answer_ours(body))}
        events = {
            "message_start": {"message": message},
            "content_block_delta": {"index": 0, "delta": delta},
            "message_delta": {"delta": {"stop_reason": "end_turn"}, "usage": usage},
        }
        lines = (f"event: {k}\ndata: {json.dumps({'type': k, **v})}\n\n" for k, v in events.items())
        self._send("text/event-stream", "".join(lines))

    def _send(self, kind: str, text: str) -> None:
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


@contextmanager
def mock_environment(cache: Path) -> Iterator[dict[str, str]]:
    """Serve the mock, and give the variables that point a program at it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        try:
            yield {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ} | {
                "ANTHROPIC_API_KEY": "dummy-key-for-the-mock",
                "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{mock.server_port}",
                "DAFCHECK_CACHE": str(cache),
            }
        finally:
            mock.shutdown()


def fields(value: object, path: str = "") -> Iterator[str]:
    """The path and JSON type of everything in it."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    yield f"{path}: {'number' if is_number else type(value).__name__}"
    parts = value.items() if isinstance(value, dict) else ()
    for key, part in enumerate(value) if isinstance(value, list) else parts:
        yield from fields(part, f"{path}.{key}")


class Comparison:
    def __init__(self, checkout: Path, environment: dict[str, str]) -> None:
        self._checkout, self._environment = checkout, environment
        self.agreed = self.claims = 0
        self.missing: list[str] = []

    def of(self, label: str, program: str, *arguments: object, stdin: str = "") -> Json:
        """Print one row, and give claimcheck's report."""
        theirs = self._run(["node", self._checkout / f"bin/{program}.js", *arguments], stdin)
        ours = self._run([Path(sys.executable).with_name(program), "-j1", *arguments], stdin)
        left, right = (
            [(r["lemmaName"], r["status"]) for r in x["results"]] for x in (theirs, ours)
        )
        agreed = sum(a == b for a, b in zip(left, right, strict=False))
        missing = sorted(set(fields(theirs)) - set(fields(ours)))
        disputed = sum(status == "disputed" for _, status in left)
        self.agreed += agreed
        self.claims += max(len(left), len(right))
        self.missing += missing
        click.echo(
            f"{label:32} {agreed} of {len(left)} statuses agree ({disputed} disputed); "
            f"fields missing: {', '.join(missing) or 'none'}"
        )
        return theirs

    def _run(self, command: list[object], stdin: str) -> Json:
        words = list(map(str, command))
        done = subprocess.run(
            words, input=stdin, env=self._environment, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            raise click.ClickException(f"{' '.join(words)} failed:\n{done.stderr}")
        report: Json = json.loads(done.stdout)
        return report


def compare_all(comparison: Comparison, data: Path, scratch: Path) -> None:
    together = []
    for domain in DOMAINS:
        mapping, dfy = data / f"mappings/{domain}.json", data / f"claims/{domain}.dfy"
        for mode, flags in MODES.items():
            arguments = ("-m", mapping, "--dfy", dfy, "--json", *flags)
            report = comparison.of(f"{domain} {mode}", "claimcheck", *arguments)
        inline = json.dumps({"claims": report["results"], "domain": domain})
        comparison.of(f"{domain} --stdin", "claimcheck", "--stdin", stdin=inline)
        together += [each | {"file": str(dfy)} for each in json.loads(mapping.read_text("utf-8"))]
    (scratch / "all.json").write_text(json.dumps(together), "utf-8")
    comparison.of("claimcheck-multi", "claimcheck-multi", "-m", scratch / "all.json", "--json")


@click.command(help=__doc__)
@click.argument("checkout", type=click.Path(exists=True, resolve_path=True, path_type=Path))
def main(checkout: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, mock_environment(Path(scratch)) as environment:
        comparison = Comparison(checkout, environment)
        compare_all(comparison, checkout / "test/integration", Path(scratch))
    agreed, claims, missing = comparison.agreed, comparison.claims, comparison.missing
    click.echo(f"{agreed} of {claims} statuses agree; {len(missing)} fields are missing from ours.")
    sys.exit(agreed < claims or bool(missing))


if __name__ == "__main__":
    main()
