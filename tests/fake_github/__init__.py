"""One fake GitHub, at HTTP and backed by real git, laid out as an Enterprise Server is."""

from tests.fake_github.server import FakeGitHub

__all__ = ["FakeGitHub"]
