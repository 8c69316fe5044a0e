"""Chooses among the ways to log in that a kubeconfig's user may name, in kubectl's order."""

import base64
import time
from dataclasses import replace

from tunery.backends.kubernetes.api.auth import exec_plugin, gcp, oidc
from tunery.backends.kubernetes.api.auth.entries import Context, User
from tunery.backends.kubernetes.api.auth.identity import Identity
from tunery.backends.kubernetes.api.auth.tls import data_or_file
from tunery.errors import InvalidInput

# Tokens and certificates in files are rotated by whoever wrote them, the kubelet for one.
_REREAD_SECONDS = 60


async def log_in(context: Context, rejected: Identity | None = None) -> Identity:
    """`rejected` is what the API server has just answered 401 to."""
    if not context.cluster.may_get_credentials:
        return Identity()
    user, provider = context.user, context.user.auth_provider
    stated = _stated_identity(context)
    if stated.authorization:
        return stated
    if provider and provider.name in ("oidc", "gcp"):
        source = oidc if provider.name == "oidc" else gcp
        obtained: Identity = await source.log_in(context, provider.config, rejected)
        return replace(obtained, key_pair=stated.key_pair)
    if stated.key_pair:
        return stated
    if user.exec:
        return await exec_plugin.log_in(user.exec, context.cluster)
    if provider:
        raise InvalidInput(
            f"the kubeconfig's user {context.user_name!r} has the auth-provider {provider.name!r}, which "
            "kubectl no longer supports either: replace it with your provider's exec plugin"
        )
    return stated


def _stated_identity(context: Context) -> Identity:
    """What the user's entry holds, or names the files of."""
    user = context.user
    key_pair = b""
    if context.cluster.is_secure and (user.client_certificate_data or user.client_certificate):
        certificate = data_or_file(
            user.client_certificate_data, user.client_certificate, "client-certificate"
        )
        key = data_or_file(user.client_key_data, user.client_key, "client-key")
        key_pair = b"\n".join(filter(None, [certificate, key]))
    authorization = ""
    if token := _token(user):
        authorization = f"Bearer {token}"
    elif user.username:
        authorization = "Basic " + base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
    identity = Identity(authorization, key_pair)
    if user.token_file or user.client_certificate:
        return replace(identity, expires=time.time() + _REREAD_SECONDS)
    return identity


def _token(user: User) -> str:
    """The file comes first, as the one of the two that is kept up to date."""
    if not user.token_file:
        return user.token
    try:
        token = (data_or_file(b"", user.token_file, "tokenFile") or b"").strip().decode("latin-1")
        if not (token and token.isprintable()):
            raise InvalidInput(f"tokenFile: {user.token_file} needs to hold a token, on one line")
    except InvalidInput:
        if not user.token:
            raise
        return user.token
    return token
