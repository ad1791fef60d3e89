"""What every test shares: one warm pool, a cache of its own, and no model provider."""

import os
import subprocess
import sys

import pytest
from hypothesis import settings

from dafcheck.toolchain.installation import ensure_toolchain
from dafcheck.workers.pool import shared_pool

PROVIDER_VARIABLES = ("ANTHROPIC_", "OPENAI_", "AWS_", "GOOGLE_", "CLOUD_ML_", "CLAUDE", "USE_")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolation(tmp_path_factory):
    """Dafny is installed once, in the user's own cache. Verdicts and replies go elsewhere."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(PROVIDER_VARIABLES)]:
            patch.delenv(name)
        patch.delenv("DAFCHECK_CACHE", raising=False)
        patch.delenv("DAFCHECK_JOBS", raising=False)
        ensure_toolchain()
        patch.setenv("DAFCHECK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def pool():
    return shared_pool()


@pytest.fixture
def cli(tmp_path):
    """Runs `dafcheck` as a user would, in the test's folder. Each run starts its own workers."""

    def run(*arguments, stdin="", env=None):
        return subprocess.run(
            [sys.executable, "-m", "dafcheck", *map(str, arguments)],
            input=stdin,
            cwd=tmp_path,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    return run
