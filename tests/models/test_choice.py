"""Choosing a backend, in Python and with flags."""

import subprocess
import sys

import click
import pytest

from dafcheck.cli import model_options
from dafcheck.errors import InputError
from dafcheck.models.choice import Access, open_backend


def parse(*flags):
    command = click.command()(model_options.access(lambda access: access))
    return command.main(list(flags), standalone_mode=False)


@pytest.mark.parametrize("variable", ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"])
def test_the_default_is_anthropic_only_where_its_key_is_set(monkeypatch, variable):
    assert (Access().name, open_backend(Access())) == ("none", None)
    monkeypatch.setenv(variable, "dummy")
    assert (Access().name, Access("none").name) == ("anthropic", "none")


@pytest.mark.parametrize(
    ("access", "message"),
    [
        (Access("files"), "needs --replies"),
        (Access("gpt"), "no backend 'gpt'"),
        (Access("openai", "localhost:8000"), "begin with http"),
    ],
)
def test_a_bad_choice_is_bad_input(access, message):
    with pytest.raises(InputError, match=message):
        open_backend(access)


def test_a_shorthand_names_its_backend_and_must_not_contradict_another():
    assert parse("--vertex", "--vertex-region", "eu") == Access("vertex", vertex_region="eu")
    assert parse("--claude-code", "--backend", "claude-code") == Access("claude-code")
    with pytest.raises(click.UsageError, match="not bedrock and vertex"):
        parse("--vertex", "--bedrock")


def test_opening_a_backend_imports_no_sdk():
    script = (
        "import sys, dafcheck.cli.model_options, dafcheck.models.choice as c\n"
        "c.open_backend(c.Access('anthropic')), c.open_backend(c.Access('openai'))\n"
        "print({'anthropic', 'openai', 'pydantic'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
