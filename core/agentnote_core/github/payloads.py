"""The fields that we use of GitHub's REST objects, which webhooks carry too."""

from hashlib import sha256
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

Id = Annotated[int, Field(gt=0, lt=2**63, strict=True)]
Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class Repository(Payload):
    id: Id
    full_name: str = Field(pattern=r"^[A-Za-z0-9_-]+/[A-Za-z0-9_.-]+$", max_length=200)
    private: bool = True
    permissions: dict[str, bool] = Field(default_factory=dict)
    """The role of the user who asked."""


class ListedRepository(Repository):
    pushed_at: str | None = None


class Tip(Payload):
    sha: Sha


class Pull(Payload):
    number: int = Field(gt=0, lt=2**31, strict=True)
    head: Tip
    base: Tip
    state: str | None = None
    body: str | None = None
    updated_at: AwareDatetime | None = None

    @property
    def updated(self) -> float:
        return self.updated_at.timestamp() if self.updated_at else 0.0

    @property
    def fingerprint(self) -> str:
        """Changes when the pull request does, even twice in one second."""
        return sha256(repr((self.head, self.base, self.state, self.body, self.updated)).encode()).hexdigest()[:16]


class Account(Payload):
    login: str | None = None


class Installation(Payload):
    id: Id
    account: Account | None = None
    suspended_at: str | None = None
    permissions: dict[str, str] = Field(default_factory=dict)


class Registration(Payload):
    """The App as GitHub has it registered."""

    slug: str
    html_url: str
    permissions: dict[str, str]
    events: list[str]
