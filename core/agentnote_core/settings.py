"""The operator's settings, and the App's credentials from either the environment or set-up."""

import json
import os
import tempfile
from dataclasses import asdict, dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from agentnote_core.errors import SettingsError

AnySettings = TypeVar("AnySettings", bound=BaseSettings)


@dataclass(frozen=True)
class Credentials:
    app_id: str
    private_key: str = field(repr=False)
    webhook_secret: str | None = field(default=None, repr=False)
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    public_url: str | None = None


def web_address(address: str) -> str:
    """Return an address without its final slash, or raise ValueError."""
    parts = urlsplit(address.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query or parts.fragment:
        raise ValueError("must be an address such as https://host.example.com")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _address_for_tokens(address: str) -> str:
    parts = urlsplit(web_address(address))
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        raise ValueError("must start with https://, because tokens are sent there")
    return parts.geturl()


def _github_address(address: str) -> str:
    parts = urlsplit(_address_for_tokens(address))
    if parts.path or parts.netloc.startswith("api."):
        raise ValueError("must be the site's own address, such as https://github.example.com, not its API's")
    return parts.geturl()


def _redis_address(address: str) -> str:
    if urlsplit(address).scheme not in ("redis", "rediss", "unix"):
        raise ValueError("must start with redis://, rediss:// or unix://")
    return address


class _Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="AGENTNOTE_", env_ignore_empty=True, hide_input_in_errors=True)

    github_url: Annotated[str, AfterValidator(_github_address)] = "https://github.com"


class ClientSettings(_Environment):
    url: Annotated[str, AfterValidator(_address_for_tokens)] | None = None


class Settings(_Environment):
    app_id: str | None = None
    private_key: str | None = Field(default=None, repr=False)
    private_key_file: Path | None = None
    webhook_secret: str | None = Field(default=None, repr=False)
    client_id: str | None = None
    client_secret: str | None = Field(default=None, repr=False)
    public_url: Annotated[str, AfterValidator(web_address)] | None = None
    data_dir: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Path(
        "~/.local/share/agentnote-app"
    )
    database_url: str | None = Field(default=None, repr=False)
    redis_url: Annotated[str, AfterValidator(_redis_address)] | None = Field(default=None, repr=False)
    poll_seconds: float = Field(default=30, ge=1)
    sweep_seconds: float = Field(default=300, ge=1)
    mirror_gb: float = Field(default=10, gt=0)
    metrics_token: str | None = Field(default=None, repr=False)
    model: str | None = None
    model_url: Annotated[str, AfterValidator(web_address)] | None = None
    model_key: Annotated[str, AfterValidator(str.strip)] | None = Field(default=None, repr=False)
    model_seconds: float = Field(default=120, gt=0)
    model_daily_tokens: int = Field(default=2_000_000, ge=0)
    threads: int = Field(default=4, ge=1, le=32)

    @model_validator(mode="after")
    def _read_key(self) -> Self:
        if self.private_key_file and not self.private_key:
            try:
                self.private_key = self.private_key_file.expanduser().read_text("utf-8-sig", "replace")
            except OSError as error:
                raise ValueError(f"AGENTNOTE_PRIVATE_KEY_FILE cannot be read: {error.strerror}") from None
        if bool(self.app_id) != bool(self.private_key):
            raise ValueError("set both AGENTNOTE_APP_ID and AGENTNOTE_PRIVATE_KEY (or _FILE), or neither")
        if bool(self.model) != bool(self.model_url):
            raise ValueError("set both AGENTNOTE_MODEL and AGENTNOTE_MODEL_URL, such as https://host/v1, or neither")
        return self

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{self.data_dir / 'agentnote.db'}"

    def credentials(self) -> Credentials | None:
        """Return the App's credentials. They are read each time, so that set-up needs no restart."""
        names = ("app_id", "private_key", "webhook_secret", "client_id", "client_secret", "public_url")
        values = {} if self.app_id else self._stored_credentials()
        values |= {name: value for name in names if (value := getattr(self, name))}
        if "app_id" not in values:
            return None
        # A key set on one line, as in an env file, has its line breaks spelled out.
        return Credentials(**values | {"private_key": values["private_key"].replace("\\n", "\n")})

    def store_credentials(self, credentials: Credentials) -> None:
        self.write_private("app.json", json.dumps(asdict(credentials), indent=2))

    def write_private(self, name: str, text: str) -> None:
        """Replace a file in the data folder, at once and readable by this user alone."""
        with tempfile.NamedTemporaryFile("w", dir=self.data_dir, delete=False) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(self.data_dir / name)

    def _stored_credentials(self) -> dict[str, str]:
        path = self.data_dir / "app.json"
        try:
            return asdict(Credentials(**json.loads(path.read_bytes())))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError):
            raise SettingsError(f"{path} cannot be read; restore it, or delete it to run set-up again") from None


def read_settings(kind: type[AnySettings]) -> AnySettings:
    try:
        return kind()
    except ValidationError as error:
        problems = [
            (f"AGENTNOTE_{str(problem['loc'][0]).upper()}: " if problem["loc"] else "")
            + problem["msg"].removeprefix("Value error, ")
            for problem in error.errors()
        ]
        raise SettingsError("; ".join(problems)) from None


def load_settings() -> Settings:
    """Read the environment, and make sure of the data folder."""
    settings = read_settings(Settings)
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SettingsError(f"cannot make {settings.data_dir} ({error.strerror}); set AGENTNOTE_DATA_DIR") from None
    return settings
