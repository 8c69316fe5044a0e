"""The proxy that the environment sets for a URL.

aiohttp could look it up, but in a thread for each call, and would send what `.netrc` holds too.
"""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from tunery.rpc.address import Address


def proxy_from_environment(url: str) -> str | None:
    """As for kubectl, loopback is never proxied, and NO_PROXY may hold ports and address ranges."""
    parts, proxies = urlsplit(url), getproxies()
    address = Address(parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80))
    proxy = proxies.get(parts.scheme)
    if not proxy or address.is_loopback or proxy_bypass(str(address)):
        return None
    for exception in proxies.get("no", "").split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(address.host) in ipaddress.ip_network(exception.strip(), strict=False):
                return None
    return proxy if "://" in proxy else f"http://{proxy}"
