"""Failures whose message is fit to show to an operator."""


class AgentNoteError(Exception):
    """A failure with a known cause."""

    @property
    def sentence(self) -> str:
        return f"{str(self)[:1].upper()}{str(self)[1:].rstrip('.')}."


class SettingsError(AgentNoteError):
    """The operator's settings cannot work."""


class InputError(AgentNoteError):
    """A caller asked for something that cannot be done."""


class LimitError(AgentNoteError):
    """The input is past a stated limit, so trying again cannot help."""


class StoreError(AgentNoteError):
    """The database cannot be used."""


class ServiceError(AgentNoteError):
    """The service refused a client's request or did not answer."""


class GitError(AgentNoteError):
    """A git command failed."""


class NoMatchError(GitError):
    """Git found nothing, which it says by exiting with 1 and no message."""


class RemoteError(GitError):
    """Git could not get what it asked the server for; the local repository is not at fault."""


class GitHubError(AgentNoteError):
    """GitHub refused a request or did not answer."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class NotFoundError(GitHubError):
    """The thing is gone, or the App may no longer see it."""


class RateLimitError(GitHubError):
    """GitHub asks for no more requests for a while."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"GitHub's rate limit was reached; waiting {seconds:.0f} s", 429)
        self.seconds = seconds


class ModelError(AgentNoteError):
    """The model's provider gave no usable answer."""

    def __init__(self, message: str, *, retry_in: float | None = None, may_have_cost: bool = True) -> None:
        super().__init__(message)
        self.retry_in, self.may_have_cost = retry_in, may_have_cost


class CapError(ModelError):
    """The installation has used its tokens for the day."""
