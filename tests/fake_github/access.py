"""GitHub's rules on who may see what. A caller is an installation's id, a user's `Grant`, or None."""

from tests.fake_github.state import Refusal


def caller(github, request):
    if not request.token:
        if github.private_mode:
            raise Refusal(401, "Must authenticate to access this API.")
        return None
    if request.token not in github.tokens:
        raise Refusal(401, "Bad credentials")
    who = github.tokens[request.token]
    return usable(github, who) if isinstance(who, int) else who


def usable(github, installation):
    if installation not in github.installations:
        raise Refusal(404, "Not Found")
    if installation in github.suspended:
        raise Refusal(403, "This installation has been suspended")
    return installation


def login_of(who):
    return getattr(who, "login", None)


def sees(who, repository):
    if repository is None or repository.deleted:
        return False
    if isinstance(who, int):
        return not repository.private or who == repository.installation
    return not repository.private or (who is not None and (who.login is None or who.login in repository.roles))


def may(grant, repository, permission, level):
    """`push` is about the user's role alone; `read` and `write` are about the token."""
    if level == "push":
        return repository.roles.get(login_of(grant)) in ("write", "admin")
    granted = getattr(grant, permission, None)
    return granted == "write" or (level == "read" and (granted or not repository.private))


def find_repository(github, request, repository_id, permission=None, level="read"):
    who = caller(github, request)
    found = next((repository for repository in github.repositories if repository.id == int(repository_id)), None)
    if not sees(who, found):
        raise Refusal(404, "Not Found")
    if permission and not isinstance(who, int) and not may(who, found, permission, level):
        raise Refusal(403, "Resource not accessible by personal access token")
    return found
