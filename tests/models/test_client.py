import subprocess
import sys
import threading
from types import SimpleNamespace

from dafcheck.models.backend import Reply, Request, Stop, Usage
from dafcheck.models.client import Client


def request(text):
    return Request("answer", "sonnet", "", text)


def test_requests_go_together_and_each_reply_is_saved_and_counted_once():
    together, saved = threading.Barrier(3, timeout=30), []

    def complete(asked):
        together.wait()
        return Reply(asked.user, Stop.END, Usage(2, 1), asked.model)

    client = Client(SimpleNamespace(complete=complete), concurrency=3)
    futures = [client.start(request(text), saved.append) for text in "abcdef"]
    assert [future.result().text for future in futures] == [*"abcdef"]
    assert (len(saved), client.usage) == (6, Usage(12, 6))


def test_a_request_that_is_cancelled_while_it_waits_is_never_sent():
    release, sent = threading.Event(), []

    def complete(asked):
        release.wait(30)
        sent.append(asked.user)
        return Reply("", Stop.END, Usage(), asked.model)

    client = Client(SimpleNamespace(complete=complete), concurrency=1)
    _, second, third = (client.start(request(text)) for text in "abc")
    second.cancel()
    release.set()
    third.result()
    assert sent == ["a", "c"]


def test_a_silent_model_does_not_keep_the_process_alive():
    code = (
        "import threading, types, dafcheck.models.client as client\n"
        "asked = threading.Event()\n"
        "def complete(_): asked.set(); threading.Event().wait()\n"
        "client.Client(types.SimpleNamespace(complete=complete)).start(None)\n"
        "asked.wait()"
    )
    assert subprocess.run([sys.executable, "-c", code], timeout=60, check=False).returncode == 0
