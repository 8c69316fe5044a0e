"""`auth-provider: oidc`: an ID token in the kubeconfig, which is refreshed when it expires."""

import asyncio
import base64
import json
import logging
import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from tunery.backends.kubernetes.api.auth.entries import Context
from tunery.backends.kubernetes.api.auth.identity import Identity, login_failed
from tunery.backends.kubernetes.api.auth.kubeconfig import Kubeconfig, describe
from tunery.backends.kubernetes.api.auth.oidc_provider import OidcConfig, refresh
from tunery.backends.kubernetes.api.auth.write_back import one_process_at_a_time, save_provider_config
from tunery.errors import InvalidInput

log = logging.getLogger(__name__)

_CLOCK_SKEW_SECONDS = 10

_unsaved: dict[tuple[Path, str], dict[str, str]] = {}
"""New tokens that a kubeconfig could not take, by that file and the refresh token that it still holds."""


async def log_in(context: Context, config: Mapping[str, object], rejected: Identity | None) -> Identity:
    if identity := _usable(_checked(context, config), rejected):
        return identity
    # A thread is not cancelled, so Ctrl-C cannot come between spending a refresh token and saving the next.
    return await asyncio.to_thread(_renew, context, config, rejected)


def _renew(context: Context, config: Mapping[str, object], rejected: Identity | None) -> Identity:
    """Many providers take a refresh token only once, so kubectl and other processes must get the new one."""
    file, user = context.user_file, context.user_name
    assert file
    with one_process_at_a_time(file):
        # Another process may have refreshed since the file was read.
        with suppress(InvalidInput):
            if provider := Kubeconfig([file]).user(user).auth_provider:
                config = provider.config
        stored = _checked(context, config)
        key = (file, stored.refresh_token)
        tokens = _unsaved.get(key, {})
        current = _checked(context, {**config, **tokens})
        if identity := _usable(current, rejected):
            return identity
        if not current.refresh_token:
            raise login_failed(f"the user {user!r} has no valid id-token and no refresh-token: log in again")
        tokens = refresh(current)
        try:
            save_provider_config(file, user, tokens)
            _unsaved.pop(key, None)
        except (OSError, LookupError) as error:
            _unsaved[key] = tokens
            if tokens["refresh-token"] != stored.refresh_token:
                log.warning(
                    "cannot save the new OIDC refresh token in %s (%s): "
                    "you may have to log in again after this command",
                    file,
                    getattr(error, "strerror", error),
                )
        return _identity(tokens["id-token"])


def _checked(context: Context, config: Mapping[str, object]) -> OidcConfig:
    try:
        return OidcConfig.model_validate(config)
    except ValidationError as error:
        raise InvalidInput(
            f"{context.user_file}: user {context.user_name!r}: auth-provider.config: {describe(error)}"
        ) from None


def _usable(config: OidcConfig, rejected: Identity | None) -> Identity | None:
    identity = _identity(config.id_token)
    was_rejected = rejected and rejected.authorization == identity.authorization
    return None if identity.is_expired or was_rejected else identity


def _identity(id_token: str) -> Identity:
    """The API server verifies the token. Here only its expiry is read, and a malformed one has expired."""
    try:
        _, payload, _ = id_token.split(".")
        expiry = float(json.loads(base64.urlsafe_b64decode(f"{payload}==")).get("exp", math.inf))
    except (ValueError, TypeError, AttributeError, OverflowError):
        expiry = 0
    return Identity(f"Bearer {id_token}", expires=expiry - _CLOCK_SKEW_SECONDS)
