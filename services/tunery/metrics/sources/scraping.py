"""Fetches a trial's Prometheus page."""

import http.client
import ssl
import time

from tunery.errors import TemporaryError
from tunery.rpc.address import Address
from tunery.spec.model.collector import HttpGet

MAX_PAGE_BYTES = 16 * 1024 * 1024
_TIMEOUT_SECONDS = 5.0


class Endpoint:
    """Reached as the kubelet reaches a probe's: through no proxy, and with no check of its certificate."""

    def __init__(self, http_get: HttpGet, port: int | None = None) -> None:
        self._address = Address(http_get.host or "localhost", port or http_get.port)
        self._path = "/" + http_get.path.removeprefix("/")
        self._headers = {"Accept": "text/plain"} | {each.name: each.value for each in http_get.http_headers}
        self._tls = None
        if http_get.scheme == "HTTPS":
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self._tls.check_hostname, self._tls.verify_mode = False, ssl.CERT_NONE
        self.url = f"{http_get.scheme.lower()}://{self._address}{self._path.partition('?')[0]}"

    def fetch(self) -> str:
        """The page. Raises TemporaryError, with the cause."""
        try:
            connection = self._connection()
            try:
                connection.request("GET", self._path, headers=self._headers)
                with connection.getresponse() as response:
                    return self._body(response)
            finally:
                connection.close()
        except OSError as error:
            cause = (error.strerror or str(error)).lower()
            raise TemporaryError(f"nothing answered at {self.url} ({cause})") from error
        except (http.client.HTTPException, ValueError) as error:
            # The error's text may repeat a header, which may be a secret.
            raise TemporaryError(f"cannot get {self.url} ({type(error).__name__})") from error

    def _connection(self) -> http.client.HTTPConnection:
        if self._tls:
            return http.client.HTTPSConnection(*self._address, timeout=_TIMEOUT_SECONDS, context=self._tls)
        return http.client.HTTPConnection(*self._address, timeout=_TIMEOUT_SECONDS)

    def _body(self, response: http.client.HTTPResponse) -> str:
        if response.status != 200:
            raise TemporaryError(f"{self.url} answered with status {response.status}")
        body = bytearray()
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while chunk := response.read1(256 * 1024):
            body += chunk
            if len(body) > MAX_PAGE_BYTES:
                raise TemporaryError(f"{self.url} is larger than {MAX_PAGE_BYTES // 2**20} MiB")
            if time.monotonic() > deadline:
                raise TemporaryError(f"{self.url} took more than {_TIMEOUT_SECONDS:.0f} s to arrive")
        # A trial that exits in the middle of a page may leave `loss 0.` of `loss 0.25`.
        if response.length:
            raise TemporaryError(f"{self.url} was cut short")
        if response.getheader("Content-Length") is None and not response.chunked:
            del body[body.rfind(b"\n") + 1 :]
        return body.decode("utf-8-sig", errors="replace")
