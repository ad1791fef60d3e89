"""The pool's default size."""

from types import SimpleNamespace

import pytest

from dafcheck.errors import InputError
from dafcheck.workers import capacity
from dafcheck.workers.pool import Pool

GIB = 1 << 30


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Has 64 cores and 256 GiB, and takes the files of its control groups."""
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=256 * GIB))
    monkeypatch.setattr(capacity, "_GROUPS", tmp_path)
    monkeypatch.setattr(capacity, "_MEMBERSHIPS", tmp_path / "memberships")

    def with_files(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return with_files


@pytest.mark.parametrize(
    ("files", "size"),
    [
        ({}, 64),
        ({"memberships": "0::/", "cpu.max": "max 100000", "memory.max": "max"}, 64),
        ({"memberships": "0::/", "cpu.max": "250000 100000"}, 3),
        ({"memberships": "0::/pod/box", "pod/memory.max": 4 * GIB, "pod/box/memory.max": "max"}, 4),
        ({"memberships": "0::/", "memory.max": GIB // 2}, 1),
        (
            {
                "memberships": "4:cpu,cpuacct:/docker/abc",
                "cpu,cpuacct/cpu.cfs_quota_us": 200000,
                "cpu,cpuacct/cpu.cfs_period_us": 100000,
            },
            2,
        ),
        ({"memberships": "4:cpu:/", "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 1}, 64),
        ({"memberships": "5:memory:/", "memory/memory.limit_in_bytes": 6 * GIB}, 6),
    ],
)
def test_a_containers_limits_bound_the_pool(machine, files, size):
    machine(files)
    assert Pool().size == size


def test_the_environment_sets_the_size_unless_the_caller_does(monkeypatch):
    monkeypatch.setenv("DAFCHECK_JOBS", "7")
    assert (Pool().size, Pool(2).size) == (7, 2)


@pytest.mark.parametrize("value", ["0", "-1", "many"])
def test_a_mistaken_size_is_bad_input_once_the_pool_is_used(monkeypatch, value):
    monkeypatch.setenv("DAFCHECK_JOBS", value)
    pool = Pool()
    with pytest.raises(InputError, match="DAFCHECK_JOBS must be a whole number"):
        pool.submit(print)
