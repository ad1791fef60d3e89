"""Reading `dafcheck.toml`."""

import pytest

from dafcheck.configuration import Configuration, configuration_for
from dafcheck.dafny.flags import switching_checks_off
from dafcheck.errors import InputError

TEXT = """
dafny-options = ["--function-syntax:3", "--library lib/a.dfy"]
fail-on = "warning"

[[trust]]
declaration = "Time.Now"
reason = "The clock."

[[trust]]
module = "Crypto"
reason = "Audited."

[[trust]]
path = "vendor"
reason = "Not ours."
"""


def read(folder, text):
    (folder / "dafcheck.toml").write_bytes(text.encode())
    return configuration_for(folder / "src" / "a.dfy")


@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n")])
def test_the_nearest_file_gives_the_defaults_with_paths_from_its_own_folder(tmp_path, text):
    found = read(tmp_path, text)
    assert found.dafny_options == ("--function-syntax=3", f"--library={tmp_path}/lib/a.dfy")
    assert found.fail_on == "warning"


@pytest.mark.parametrize(
    ("name", "module", "file", "reason"),
    [
        ("Aws.Time.Now", "Aws.Time", "a.dfy", "The clock."),
        ("RealTime.Now", "RealTime", "a.dfy", None),
        ("Crypto.Hash.Sound", "Crypto.Hash", "a.dfy", "Audited."),
        ("Cryptography.Sound", "Cryptography", "a.dfy", None),
        ("Crypto", "", "a.dfy", None),
        ("Other", "", "vendor/deep/b.dfy", "Not ours."),
        ("Other", "", "vendored.dfy", None),
    ],
)
def test_trust_covers_whole_names_and_whole_folders(tmp_path, name, module, file, reason):
    accepted = read(tmp_path, TEXT).trusted.covering(name, module, str(tmp_path / file))
    assert (accepted and accepted.reason) == reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fail_on = 'warning'", "at `fail_on`: there is no such key"),
        ("[[trust]]\nmodule = 'M'", "at `trust`, entry 1, `reason`"),
        ("[[trust]]\nreason = 'Why not.'", "needs one of"),
        ("dafny-options = ['/noVerify']", "not a flag of `dafny verify`"),
        ("\nproject = ", "at end of document"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(InputError, match=f"dafcheck.toml: .*{message}"):
        read(tmp_path, text)


def test_a_callers_flag_takes_the_place_of_the_files(tmp_path):
    found = read(tmp_path, TEXT).with_options(dafny_options=["--function-syntax=4"])
    assert [flag for flag in found.dafny_options if "syntax" in flag] == ["--function-syntax=4"]


def test_a_flag_that_is_not_known_to_be_harmless_switches_a_check_off():
    given = ["--unicode-char:false", "--filter-symbol X", "--relax-definite-assignment"]
    flags = Configuration().with_options(dafny_options=given).dafny_options
    assert switching_checks_off(flags) == ["--filter-symbol=X", "--relax-definite-assignment"]
