"""How an audit is run. The commands, the library and the MCP server all make this one value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dafcheck.audit.examination import Depth
from dafcheck.audit.judge.methods import Judge, Mode, open_judge
from dafcheck.configuration import Configuration, configuration_for
from dafcheck.errors import InputError, require_lists
from dafcheck.models.choice import Access
from dafcheck.storage.files import StrPath
from dafcheck.workers.pool import Runner

INFORMALIZE_MODEL = "haiku"
COMPARE_MODEL = "sonnet"

type Progress = Callable[[str, int, int], None]
"""Takes what is being done, how much of it is done, and how much there is."""


@dataclass(frozen=True)
class Options:
    """What a caller says of a project. It goes before what the project's `dafcheck.toml` says."""

    project: StrPath | None = None
    dafny_options: Sequence[str] = ()
    trust: Sequence[str] = ()
    no_verify: bool | None = None
    fail_on: str | None = None
    baseline: StrPath | None = None
    uses_baseline: bool = True
    uses_configuration: bool = True

    def __post_init__(self) -> None:
        if self.fail_on not in (None, "defect", "warning"):
            raise InputError(f"`fail_on` must be defect or warning, not {self.fail_on!r}")
        require_lists(dafny_options=self.dafny_options, trust=self.trust)
        Configuration().with_options(self.project, self.dafny_options, self.trust)

    def configuration_for(self, path: Path) -> Configuration:
        """How to read and check this file or folder."""
        found = configuration_for(path) if self.uses_configuration else Configuration()
        baseline = Path(self.baseline) if self.baseline else found.baseline
        return replace(
            found.with_options(self.project, self.dafny_options, self.trust),
            no_verify=found.no_verify if self.no_verify is None else self.no_verify,
            fail_on=self.fail_on or found.fail_on,
            baseline=baseline if self.uses_baseline else None,
        )


@dataclass(frozen=True)
class Settings:
    runner: Runner
    access: Access = field(default_factory=Access)
    mode: Mode = Mode.TWO_PASS
    depth: Depth = Depth.PROBE
    model: str | None = None
    """The default for `compare_model`, and on an OpenAI-style server for the blind pass too."""
    informalize_model: str | None = None
    compare_model: str | None = None
    max_tokens: int | None = None
    batch_size: int | None = None
    use_cache: bool = True
    options: Options = field(default_factory=Options)
    progress: Progress = field(default=lambda _stage, _done, _total: None)

    def judge(self, domain: str, language: str = "Dafny") -> Judge:
        """The judge for one audit. `language` is what its prompts call the code."""
        # A server of one's own seldom has two models, and never one named after a tier.
        only_model = self.model if self.access.name == "openai" else None
        return open_judge(
            self.access,
            domain,
            mode=self.mode,
            informalize_model=self.informalize_model or only_model or INFORMALIZE_MODEL,
            compare_model=self.compare_model or self.model or COMPARE_MODEL,
            language=language,
            max_tokens=self.max_tokens,
            batch_size=self.batch_size,
            use_cache=self.use_cache,
            progress=self.progress,
        )
