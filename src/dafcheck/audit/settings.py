"""How an audit is run. The commands, the library and the MCP server all make this one value."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dafcheck.audit.examination import Depth
from dafcheck.audit.judge.methods import Judge, Mode, open_judge
from dafcheck.models.choice import Access
from dafcheck.workers.pool import Runner

INFORMALIZE_MODEL = "haiku"
COMPARE_MODEL = "sonnet"

type Progress = Callable[[str, int, int], None]
"""Takes what is being done, how much of it is done, and how much there is."""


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
    use_cache: bool = True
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
            use_cache=self.use_cache,
            progress=self.progress,
        )
