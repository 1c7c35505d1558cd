"""The manifest from which GitHub registers the App, and the answers that shape it."""

import re
import secrets
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from agentnote_core.github.app import EVENTS, PERMISSIONS
from agentnote_core.settings import is_loopback, web_address

# GitHub wants an address even for a webhook that is switched off, and a webhook before it subscribes to events.
NO_WEBHOOK = {"url": "https://example.com/webhook-is-off", "active": False}


def build_manifest(origin: str, public_url: str | None) -> dict[str, Any]:
    """`origin` is where the browser that is doing the set-up reaches us."""
    return {
        "name": f"agentnote-{secrets.token_hex(3)}",
        "description": "Puts the prompts behind each commit into its pull request.",
        "url": public_url or origin,
        "hook_attributes": {"url": f"{public_url}/webhook", "active": True} if public_url else NO_WEBHOOK,
        "redirect_url": f"{origin}/setup/registered",
        "setup_url": f"{origin}/setup/repositories",
        "setup_on_update": True,
        "callback_urls": [f"{address}/auth/callback" for address in dict.fromkeys([public_url or origin, origin])],
        "public": False,
        "default_permissions": PERMISSIONS,
        "default_events": EVENTS,
    }


def registration_address(github_url: str, organization: str, state: str) -> str:
    organization = organization.strip().removeprefix(f"{github_url}/").strip("@/")
    if organization and not re.fullmatch(r"[A-Za-z0-9_-]{1,39}", organization):
        raise ValueError("The organisation must be its name as in its GitHub address, such as my-company.")
    return f"{github_url}{f'/organizations/{organization}' if organization else ''}/settings/apps/new?state={state}"


def public_address(typed: str, github_url: str) -> str | None:
    """Return the address for webhooks, or None to poll."""
    if not (typed := typed.strip()):
        return None
    try:
        address = web_address(typed if "://" in typed else f"https://{typed}").removesuffix("/webhook")
    except ValueError as error:
        raise ValueError(f"The public address {error}.") from None
    host = urlsplit(address).hostname or ""
    # An Enterprise Server may well reach a private network.
    if is_loopback(host) or (github_url == "https://github.com" and _is_private(host)):
        raise ValueError(f"GitHub cannot send webhooks to {host}. Leave the address empty, and the App will poll.")
    return address


def _is_private(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(".local")
