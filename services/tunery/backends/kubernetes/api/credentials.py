"""Where the API server is and how to prove who we are, as the official client works it out."""

import copy
import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from kubernetes.aio import config
from kubernetes.aio.client import Configuration
from kubernetes.aio.client.rest import RESTClientObject

from tunery.errors import InvalidInput

_official: Any = config  # its functions have no types
_NAMESPACE_FILE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


@dataclass(frozen=True)
class Credentials:
    configuration: Any
    tls: ssl.SSLContext
    namespace: str
    """The context's, or the pod's own."""
    viewer_token: str | None = field(default=None, repr=False)
    """Someone else's token, which is sent in place of ours."""

    @property
    def host(self) -> str:
        return str(self.configuration.host).rstrip("/")

    async def request_options(self) -> tuple[dict[str, str], dict[str, Any]]:
        """Headers, and aiohttp's other options. A service account's token is read again as it rotates."""
        if self.viewer_token is None:
            token = await self.configuration.get_api_key_with_prefix("BearerToken")
        else:
            token = f"Bearer {self.viewer_token}"
        options = {"ssl": self.tls, "proxy": self.configuration.proxy}
        if self.host.startswith("https:"):
            options["server_hostname"] = self.configuration.tls_server_name
        return ({"Authorization": token.strip()} if token else {}), options

    def without_certificate(self) -> ssl.SSLContext:
        """The API server prefers a client certificate to a token, so ours would let any viewer in as us."""
        configuration = copy.copy(self.configuration)
        configuration.cert_file = configuration.key_file = None
        return RESTClientObject(configuration).ssl_context


async def load_credentials(context: str | None) -> Credentials:
    """From `$KUBECONFIG` or `~/.kube/config`; failing those, from the pod's service account."""
    location = os.environ.get("KUBECONFIG") or "~/.kube/config"
    has_file = any(Path(each).expanduser().is_file() for each in location.split(os.pathsep))
    if not has_file and (context or "KUBERNETES_SERVICE_HOST" not in os.environ):
        raise InvalidInput(f"no cluster is configured: there is no {location}; set KUBECONFIG")
    configuration = Configuration()
    try:
        if has_file:
            loader = await _official.load_kube_config(location, context, configuration, persist_config=False)
            namespace = loader.current_context["context"].get("namespace") or "default"
        else:
            _official.load_incluster_config(configuration)
            namespace = _NAMESPACE_FILE.read_text().strip()
        configuration.proxy = configuration.proxy or _proxy_from_environment(configuration.host)
        return Credentials(configuration, RESTClientObject(configuration).ssl_context, namespace)
    except Exception as error:
        # The loader lets through whatever a malformed file provokes. A YAML error quotes the file's
        # lines, which may hold a token.
        plain = isinstance(error, _official.ConfigException | OSError)
        cause = str(error) if plain else "it is not a valid kubeconfig"
        raise InvalidInput(f"cannot use {location if has_file else 'the service account'}: {cause}") from None


def _proxy_from_environment(server: str) -> str | None:
    """aiohttp could look it up, but in a thread for each call, and would send what `.netrc` holds too."""
    url = urlsplit(server)
    proxy = None if proxy_bypass(url.hostname or "") else getproxies().get(url.scheme)
    return proxy and (proxy if "://" in proxy else f"http://{proxy}")
