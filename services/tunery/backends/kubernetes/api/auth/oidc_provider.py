"""Exchanges a refresh token at an OpenID Connect provider. The calls block."""

import base64
import json
import ssl
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode, urlsplit
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

from pydantic import BaseModel, ValidationError

from tunery.backends.kubernetes.api.auth.entries import Data, Entry, HeaderValue, Url
from tunery.backends.kubernetes.api.auth.identity import login_failed
from tunery.backends.kubernetes.api.auth.kubeconfig import describe
from tunery.backends.kubernetes.api.auth.proxy import proxy_from_environment
from tunery.backends.kubernetes.api.auth.tls import data_or_file, trusting
from tunery.errors import InvalidInput

_TIMEOUT_SECONDS = 30
_AUTHORITY = "idp-certificate-authority"


class OidcConfig(Entry):
    id_token: HeaderValue = ""
    refresh_token: str = ""
    client_id: str = ""
    client_secret: str = ""
    idp_issuer_url: Url = ""
    idp_certificate_authority: str = ""
    """Unlike a kubeconfig's other paths, kubectl takes this one from the working directory."""
    idp_certificate_authority_data: Data = b""


class _Discovery(BaseModel, defer_build=True):
    token_endpoint: str


class _Tokens(BaseModel, defer_build=True):
    id_token: HeaderValue
    refresh_token: str | None = None


def refresh(config: OidcConfig) -> dict[str, str]:
    """The new id-token and refresh-token, under those keys."""
    if not (config.idp_issuer_url and config.client_id):
        raise InvalidInput("auth-provider.config: needs idp-issuer-url and client-id to refresh the id-token")
    authority = data_or_file(
        config.idp_certificate_authority_data, config.idp_certificate_authority, _AUTHORITY
    )
    try:
        tokens = _Tokens.model_validate_json(_exchange(config, trusting(authority, _AUTHORITY)))
    except HTTPError as error:
        cause = f"it answered {error.code}{_error_code(error)}; log in again"
    except ValidationError as error:
        cause = f"its answer is not valid: {describe(error)}"
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", error)
        is_unverified = isinstance(reason, ssl.SSLCertVerificationError)
        cause = f"{reason}; name its CA in {_AUTHORITY}" if is_unverified else str(reason)
    else:
        return {"id-token": tokens.id_token, "refresh-token": tokens.refresh_token or config.refresh_token}
    raise login_failed(f"cannot refresh the id-token at {config.idp_issuer_url}: {cause}")


def _exchange(config: OidcConfig, tls: ssl.SSLContext) -> bytes:
    schemes = {"https", urlsplit(config.idp_issuer_url).scheme}

    def call(url: str, form: dict[str, str] | None = None, authorization: str = "") -> bytes:
        scheme, proxy = urlsplit(url).scheme, proxy_from_environment(url)
        if scheme not in schemes:
            raise ValueError(f"its token endpoint {url} does not use https")
        request = Request(url, urlencode(form).encode() if form else None, {"Accept": "application/json"})
        if authorization:
            request.add_unredirected_header("Authorization", authorization)
        opener = build_opener(ProxyHandler({scheme: proxy} if proxy else {}), HTTPSHandler(context=tls))
        with opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
            if urlsplit(response.url).scheme not in schemes:
                raise ValueError(f"it redirects to {response.url}, which does not use https")
            return bytes(response.read())

    discovery = call(f"{config.idp_issuer_url}/.well-known/openid-configuration")
    endpoint = _Discovery.model_validate_json(discovery).token_endpoint
    form = {"grant_type": "refresh_token", "refresh_token": config.refresh_token}
    client = f"{quote_plus(config.client_id)}:{quote_plus(config.client_secret)}"
    try:
        return call(endpoint, form, f"Basic {base64.b64encode(client.encode()).decode()}")
    except HTTPError as error:
        error.close()
    # Some providers take the client's credentials only in the form. kubectl tries both as well.
    secret = {"client_secret": config.client_secret} if config.client_secret else {}
    return call(endpoint, {**form, "client_id": config.client_id, **secret})


def _error_code(error: HTTPError) -> str:
    """OAuth's one word for the cause. The description beside it may quote the token."""
    with error:
        try:
            return f" ({str(json.load(error)['error'])[:60]})"
        except (OSError, HTTPException, ValueError, LookupError, TypeError):
            return ""
