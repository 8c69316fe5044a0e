"""Stand-ins, on loopback, for the servers that a kubeconfig names."""

import asyncio
import base64
import ssl
from contextlib import asynccontextmanager, suppress

import yaml
from aiohttp import web

from tunery.rpc.address import Address


@asynccontextmanager
async def serving(handler, authority, *names, host="127.0.0.1", identity=None):
    """Yields the URL. The server has a certificate for the names, and takes the authority's clients."""
    identity = identity or authority.server(*names, name=f"server-{'-'.join(names)}")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(identity.certificate, identity.key)
    tls.load_verify_locations(authority.certificate)
    tls.verify_mode = ssl.CERT_OPTIONAL
    runner = web.ServerRunner(web.Server(handler), shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, 0, ssl_context=tls).start()
        yield f"https://{Address(host, runner.addresses[0][1])}"
    finally:
        await runner.cleanup()


@asynccontextmanager
async def proxy_to(url):
    """Yields the URL of a proxy that connects every caller to this one server, and the hosts asked for."""
    target, asked = Address.parse(url.removeprefix("https://")), []

    async def copy(reader, writer):
        with suppress(OSError):
            while chunk := await reader.read(65536):
                writer.write(chunk)
        writer.close()

    async def connect(reader, writer):
        asked.append((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
        far_reader, far_writer = await asyncio.open_connection(*target)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    server = await asyncio.start_server(connect, "127.0.0.1", 0)
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", asked
    finally:
        server.close()


def encoded(file):
    return base64.b64encode(file.read_bytes()).decode()


class Cluster:
    """An API server that answers each call with who made it."""

    def __init__(self, folder, authority):
        self.folder = folder
        self.authority = authority
        self.url = ""
        self.calls = []
        self.rejected = set()
        """Values of the Authorization header that get a 401."""
        self.replies = []
        """Responses for the next calls, in place of the usual one."""

    async def answer(self, request):
        caller = {
            name.lower(): request.headers.getall(name)
            for name in request.headers
            if name.lower().startswith("impersonate-")
        }
        if authorization := request.headers.get("Authorization"):
            caller["authorization"] = authorization
        if certificate := request.get_extra_info("peercert"):
            caller["certificate"] = certificate["subject"][0][0][1]
        self.calls.append(request.rel_url)
        if self.replies:
            return self.replies.pop(0)
        return web.json_response(caller, status=401 if authorization in self.rejected else 200)

    def document(self, user, **cluster):
        cluster = {"server": self.url, "certificate-authority": str(self.authority.certificate)} | {
            name.replace("_", "-"): value for name, value in cluster.items()
        }
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "me"}}],
            "clusters": [{"name": "it", "cluster": cluster}],
            "users": [{"name": "me", "user": user}],
        }

    def configure(self, user, **cluster):
        """Write a kubeconfig for this server, with the user's fields and changes to the cluster's."""
        file = self.folder / "config"
        file.write_text(yaml.safe_dump(self.document(user, **cluster)))
        return file
