import pytest

from dafcheck.audit.finding import Finding, Level, Weakening
from dafcheck.audit.probes import catalogue
from dafcheck.dafny.location import Location
from dafcheck.evaluation.subject import Subject
from dafcheck.workers.faults import Crash

FINDING = Finding("sound", Level.WARNING, Weakening.NONE, "Found.", Location("a.dfy", 1))


def sound(_):
    yield []
    return [FINDING]


def silent(_):
    yield []
    return []


def raising(error):
    def probe(_):
        yield []
        raise error

    return probe


def conclude(monkeypatch, *searching):
    monkeypatch.setattr(catalogue, "DECISIVE", (silent, silent, silent))
    monkeypatch.setattr(catalogue, "SEARCHING", searching)
    inquiry = catalogue.inquire(Subject(None, None, proved=True))
    try:
        next(inquiry)
        while True:
            inquiry.send(frozenset())
    except StopIteration as finished:
        return finished.value


def test_a_probe_that_raises_does_not_lose_the_findings_of_the_others(monkeypatch):
    assert conclude(monkeypatch, raising(KeyError("Body")), sound) == [FINDING]


def test_a_fault_of_dafny_is_not_taken_for_a_probe_that_found_nothing(monkeypatch):
    with pytest.raises(Crash):
        conclude(monkeypatch, raising(Crash("Dafny crashed")), sound)
