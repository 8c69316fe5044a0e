"""What each call to the API server needs in order to reach it and be let in, kept current."""

import asyncio
import ssl
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

from tunery.backends.kubernetes.api.auth.entries import Context, User
from tunery.backends.kubernetes.api.auth.identity import Identity, login_failed
from tunery.backends.kubernetes.api.auth.kubeconfig import load_context
from tunery.backends.kubernetes.api.auth.login import log_in
from tunery.backends.kubernetes.api.auth.proxy import proxy_from_environment
from tunery.backends.kubernetes.api.auth.tls import cluster_context
from tunery.errors import InvalidInput

# What a header's name may hold besides letters, digits and `_.-~`. The API server decodes the rest.
_HEADER_NAME_CHARACTERS = "!#$&'*+^`|"


@dataclass(frozen=True, repr=False)
class Access:
    """The server, and one identity in the form that aiohttp takes."""

    context: Context
    identity: Identity
    tls: ssl.SSLContext | None
    proxy: str | None

    @cached_property
    def headers(self) -> list[tuple[str, str]]:
        user = self.context.user
        headers = [
            ("Authorization", self.identity.authorization),
            ("Impersonate-User", user.as_user),
            ("Impersonate-Uid", user.as_uid),
            *(("Impersonate-Group", group) for group in user.as_groups),
            *(
                (f"Impersonate-Extra-{quote(key, _HEADER_NAME_CHARACTERS)}", value)
                for key, values in user.as_user_extra.items()
                for value in values
            ),
        ]
        return [(name, value) for name, value in headers if value]

    @property
    def options(self) -> dict[str, Any]:
        name = self.context.cluster.tls_server_name or None
        return {"proxy": self.proxy} | ({"ssl": self.tls, "server_hostname": name} if self.tls else {})


class Credentials:
    """Made by `load_credentials`."""

    def __init__(self, access: Access, *, is_renewable: bool = True) -> None:
        self.namespace = access.context.namespace
        """The context's, or the pod's own."""
        self._access = access
        self._is_renewable = is_renewable
        # Calls that are made at once share one run of a plugin, and so one prompt.
        self._logging_in = asyncio.Lock()

    @property
    def host(self) -> str:
        return self._access.context.cluster.server

    async def access(self) -> Access:
        """Logs in again if the identity has expired."""
        seen = self._access
        if seen.identity.is_expired:
            async with self._logging_in:
                if self._access is seen:
                    # A file may be missing for a moment, and what was last read from it still be good.
                    with suppress(InvalidInput):
                        self._access = await _open(seen.context, seen)
        return self._access

    async def renew(self, rejected: Access) -> bool:
        """Log in again after a 401. Returns whether there is something new to try."""
        if not self._is_renewable:
            return False
        async with self._logging_in:
            if self._access is rejected:
                context = rejected.context
                # A login may have rewritten the entry. It is found by name, since the current context may
                # be another cluster by now.
                with suppress(InvalidInput):
                    context = load_context(context.name) if context.name else context
                try:
                    self._access = await _open(context, rejected, rejected.identity)
                except InvalidInput as error:
                    # To the caller, InvalidInput would mean that its own request is wrong.
                    raise login_failed(str(error)) from None
        return True

    def with_token(self, token: str) -> "Credentials":
        """Someone else's way into the same cluster, with nothing of our own identity."""
        context = replace(self._access.context, user=User())
        access = Access(context, Identity(f"Bearer {token}"), self._anonymous_tls, self._access.proxy)
        return Credentials(access, is_renewable=False)

    @cached_property
    def _anonymous_tls(self) -> ssl.SSLContext | None:
        """The API server prefers a client certificate to a token, so ours would let anyone in as us."""
        return _tls(self._access.context, b"")


async def load_credentials(context: str | None) -> Credentials:
    """Of the kubeconfig's context by that name, or its current one, or else of the pod's service account."""
    return Credentials(await _open(load_context(context)))


async def _open(context: Context, former: Access | None = None, rejected: Identity | None = None) -> Access:
    cluster = context.cluster
    identity = await log_in(context, rejected)
    if former and (former.context.cluster, former.identity.key_pair) == (cluster, identity.key_pair):
        # aiohttp pools connections by their TLS context, so these stay in use.
        return replace(former, context=context, identity=identity)
    proxy = cluster.proxy_url or proxy_from_environment(cluster.server)
    return Access(context, identity, _tls(context, identity.key_pair), proxy)


def _tls(context: Context, key_pair: bytes) -> ssl.SSLContext | None:
    return cluster_context(context.cluster, key_pair) if context.cluster.is_secure else None
