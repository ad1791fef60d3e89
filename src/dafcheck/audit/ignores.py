"""Comments that silence one warning: `// dafcheck: ignore[lazy-body] reason`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dafcheck.audit.finding import Finding, Level
from dafcheck.audit.result import ClaimResult
from dafcheck.dafny.location import Location
from dafcheck.errors import InputError
from dafcheck.storage.files import read_text

IGNORE = re.compile(r"dafcheck: *ignore\[(?P<probes>[^\]\n]*)\](?P<reason>.*)")

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


class Ignores:
    """The comments of one run's sources. They are applied after a model has been asked."""

    def __init__(self) -> None:
        self._lines: dict[str, list[str]] = {}

    def applied(self, result: ClaimResult) -> ClaimResult:
        """The result without its silenced warnings, and with a note where a comment fails."""
        ignored: list[tuple[Finding, str]] = []
        notes = []
        for examination in result.examinations if result.claim.code is None else ():
            for finding in (f for f in examination.findings if f.level is not Level.NOTE):
                places = (finding.location, examination.heading.location)
                reasons = [r for place in places for r in self._reasons(place, finding.probe)]
                comment = f"The comment `dafcheck: ignore[{finding.probe}]`"
                if reasons and finding.level is Level.DEFECT:
                    notes.append(f"{comment} cannot silence a defect.")
                elif any(reasons):
                    ignored.append((finding, next(filter(None, reasons))))
                elif reasons:
                    notes.append(f"{comment} silences nothing until a reason follows it.")
        remarks = (*result.remarks, *dict.fromkeys(notes))
        return replace(result, ignored=tuple(dict.fromkeys(ignored)), remarks=remarks)

    def _reasons(self, place: Location, probe: str) -> Iterator[str]:
        for line in self._comments_at(place):
            found = IGNORE.search(line)
            if found and probe in map(str.strip, found["probes"].split(",")):
                yield found["reason"].strip(" \t:-")

    def _comments_at(self, place: Location) -> Iterator[str]:
        """The comment that ends a line, and the comments directly above that line."""
        lines = self._read(place.file)
        if not 0 < place.line <= len(lines):
            return
        line = lines[place.line - 1]
        start = _STRING.sub(lambda found: " " * len(found[0]), line).find("//")
        if start >= 0:
            yield line[start:]
        for above in (lines[number].strip() for number in range(place.line - 2, -1, -1)):
            if not above.startswith(("//", "/*", "*", "@")):
                break
            if above.startswith("//"):
                yield above

    def _read(self, file: str) -> list[str]:
        if file not in self._lines:
            try:
                self._lines[file] = read_text(Path(file)).split("\n")
            except InputError:  # It is in a library, or is not UTF-8.
                self._lines[file] = []
        return self._lines[file]
