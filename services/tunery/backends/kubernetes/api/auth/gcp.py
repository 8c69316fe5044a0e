"""`auth-provider: gcp`, which gcloud wrote into kubeconfigs before it had an exec plugin."""

import math
import shlex
from collections.abc import Mapping

from pydantic import AliasChoices, AwareDatetime, BaseModel, Field

from tunery.backends.kubernetes.api.auth import exec_plugin
from tunery.backends.kubernetes.api.auth.entries import Context, Entry, HeaderValue
from tunery.backends.kubernetes.api.auth.identity import Identity, login_failed

_HINT = "Run `gcloud container clusters get-credentials` to update the kubeconfig"


class _Token(Entry):
    """Under the kubeconfig's names, or those of gcloud's output."""

    token: HeaderValue = Field("", validation_alias=AliasChoices("access-token", "access_token"))
    expiry: AwareDatetime | None = Field(None, validation_alias=AliasChoices("expiry", "token_expiry"))

    def identity(self) -> Identity:
        return Identity(f"Bearer {self.token}", expires=self.expiry.timestamp() if self.expiry else math.inf)


class _Output(BaseModel, defer_build=True):
    credential: _Token


async def log_in(context: Context, config: Mapping[str, object], rejected: Identity | None) -> Identity:
    try:
        cached = _Token.model_validate(config)
        if cached.token and not cached.identity().is_expired and not rejected:
            return cached.identity()
        command = [str(config["cmd-path"]), *shlex.split(str(config["cmd-args"]))]
        output = await exec_plugin.run(command, {}, False, _HINT)
        return _Output.model_validate_json(output).credential.identity()
    except (KeyError, ValueError):
        raise login_failed(f"cannot get a token for the user {context.user_name!r}. {_HINT}") from None
