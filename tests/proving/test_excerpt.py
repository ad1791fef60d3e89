from pathlib import Path

from auditor import Auditor

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.proving.excerpt import excerpt

FILES = {
    "dfyconfig.toml": "",
    "root.dfy": "module Shop.Till { import Prices lemma L() ensures Prices.Of(1) * 0 == 0 {} }",
    "prices.dfy": "module Shop.Prices { import Tax function Of(n: int): int { n + Tax.Rate } }",
    "tax.dfy": 'module {:options "--function-syntax:4"} Shop.Tax { const Rate := 2 }',
    "stock.dfy": "module Shop.Stock { import Prices }",
    "loose.dfy": "const Outside := 1",
}


def emptied(root):
    program = Program(Project.of_file(root))
    assert program.resolve()
    return [Path(name).name for name, text in excerpt(program).texts.items() if not text]


def written(folder):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder / "root.dfy"


def test_only_the_files_that_the_root_cannot_reach_are_emptied(pool, tmp_path):
    assert pool.run(emptied, written(tmp_path)) == ["stock.dfy"]


def test_probes_are_proved_in_the_excerpt(pool, tmp_path):
    [result] = Auditor(pool, use_cache=False).explain(written(tmp_path)).results
    assert [each.probe for each in result.defects] == ["tautology"]
