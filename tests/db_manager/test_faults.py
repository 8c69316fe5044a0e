"""Processes that die, connections that break, and more work than fits."""

import asyncio
import itertools
import re
import socket
import sqlite3
from contextlib import asynccontextmanager, closing, suppress

import grpc
import pytest

from tests.support.db_manager_client import Client, fails, losses, managing
from tests.support.processes import free_port, serving
from tests.support.waiting import eventually
from tunery.db_manager.admission import Admission
from tunery.rpc.channel import open_channel


class Senders:
    """Eight plain reporters, and eight streams that retry each append until it is answered."""

    def __init__(self, client):
        self._client = client
        self._stopping = False
        self._acknowledged = {f"{kind}{number}": [] for kind in ("plain", "stream") for number in range(8)}
        self._tasks = asyncio.gather(*map(self._send, self._acknowledged))

    async def progress(self):
        before = {trial: len(values) for trial, values in self._acknowledged.items()}

        def advanced():
            return all(len(values) > before[trial] + 3 for trial, values in self._acknowledged.items())

        await eventually(lambda: advanced() or self._tasks.done(), "every sender to be acknowledged")

    async def stop_and_check(self):
        self._stopping = True
        await self._tasks
        for trial, acknowledged in self._acknowledged.items():
            stored = await self._client.values(trial)
            assert len(stored) == len(set(stored))
            assert set(acknowledged) <= set(stored)
            assert trial.startswith("plain") or stored == acknowledged

    async def _send(self, trial):
        acknowledged, numbers = self._acknowledged[trial], itertools.count()
        opened = in_doubt = False
        while in_doubt or not self._stopping:
            try:
                if trial.startswith("plain"):
                    await self._client.report(trial, losses([value := str(next(numbers))]))
                else:
                    opened = opened or await self._client.open(trial) == ""
                    in_doubt, value = True, str(len(acknowledged) + 1)
                    _, cursor = await self._client.append(
                        trial, str(len(acknowledged) or ""), value, losses([value])
                    )
                    assert cursor == value
                acknowledged.append(value)
                in_doubt = False
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    raise
                await asyncio.sleep(0.05)


async def test_killing_the_manager_under_load_loses_and_doubles_nothing(database):
    address = f"127.0.0.1:{free_port()}"
    async with open_channel(address) as channel:
        with serving("db-manager", "--db", database.url, listen=address):
            senders = Senders(Client(channel))
            await senders.progress()
        with serving("db-manager", "--db", database.url, listen=address):
            await senders.progress()
            await senders.stop_and_check()


async def test_killing_the_database_under_load_loses_nothing_and_the_manager_recovers(remote):
    async with managing(remote.url) as manager:
        senders = Senders(manager)
        await senders.progress()
        await asyncio.to_thread(remote.server.kill)
        try:
            await eventually(manager.unready, "the manager to notice")
            assert await manager.serving("")
            assert "connection to the database at 127.0.0.1" in await manager.why_unavailable()
        finally:
            await asyncio.to_thread(remote.server.start)
        await senders.progress()
        await senders.stop_and_check()


class Relay:
    """Stands between the manager and a database server, and breaks their connections on request."""

    def __init__(self, database):
        self._database = database
        self._writers = []
        self.port = free_port()
        self.url = f"{database.url}?sslmode=disable".replace(f":{database.server.port}/", f":{self.port}/")
        self.lose_answer_to = None
        self.silent = False

    @asynccontextmanager
    async def running(self):
        with closing(await asyncio.start_server(self._relay, "127.0.0.1", self.port)):
            yield
        self.cut()

    def cut(self):
        while self._writers:
            self._writers.pop().close()

    async def _relay(self, from_manager, to_manager):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._database.server.port)
        self._writers += [to_manager, to_server]
        losing = False

        async def copy(reader, writer):
            nonlocal losing
            with closing(writer), suppress(OSError):
                while (data := await reader.read(65536)) and not (losing and reader is from_server):
                    if (
                        reader is from_manager
                        and self.lose_answer_to
                        and re.search(self.lose_answer_to, data)
                    ):
                        losing, self.lose_answer_to = True, None
                    if not self.silent:
                        writer.write(data)

        await asyncio.gather(copy(from_manager, to_server), copy(from_server, to_manager))


async def test_a_commit_whose_answer_is_lost_is_not_repeated(remote):
    relay = Relay(remote)
    async with relay.running(), managing(relay.url) as manager:
        await manager.open("t")
        for call in (manager.report("t", losses([1])), manager.append("t", "", "a", losses([2]))):
            relay.lose_answer_to = rb"COMMIT\b"
            with fails("UNAVAILABLE", "may or may not have been stored"):
                await call
        assert await manager.append("t", "", "a", losses([2])) == (False, "a")
        assert await manager.values("t") == ["1", "2"]


async def test_a_connection_lost_before_the_commit_is_replaced_unnoticed(remote):
    relay = Relay(remote)
    async with relay.running(), managing(relay.url) as manager:
        await asyncio.gather(*(manager.get("t") for _ in range(8)))
        relay.lose_answer_to = b"INSERT INTO tunery_trials"
        await manager.report("t", losses([1]))
        relay.cut()
        assert await manager.values("t") == ["1"]


async def test_a_manager_that_starts_before_its_database_says_so_and_waits(remote):
    relay = Relay(remote)
    async with managing(relay.url, ready=False) as manager:
        assert await manager.serving("")
        assert await manager.unready()
        cause = f"connection to the database at 127.0.0.1:{relay.port} failed: connection refused"
        assert await manager.why_unavailable() == cause
        async with relay.running():
            await eventually(manager.serving, "the manager to recover")
            await manager.report("t", losses([1]))


async def test_a_database_that_stops_answering_is_noticed(mariadb, monkeypatch):
    relay = Relay(mariadb)
    async with relay.running(), managing(relay.url) as manager:
        with monkeypatch.context() as patch:
            patch.setattr("tunery.db_manager.monitor._PROBE_TIMEOUT", 0.2)
            relay.silent = True
            await eventually(manager.unready, "the manager to notice")
            assert "did not answer" in await manager.why_unavailable()
            relay.silent = False
        await eventually(manager.serving, "the manager to recover")


@pytest.mark.parametrize("scheme", ["mysql", "postgresql"])
async def test_a_failed_look_up_is_told_from_a_failed_connection(scheme, monkeypatch):
    def resolve(host, *others, real=socket.getaddrinfo, **options):
        if host == "db.invalid":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real(host, *others, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    async with managing(f"{scheme}://me@db.invalid/katib", ready=False) as manager:
        cause = "look-up of the database's host db.invalid failed: Name or service not known"
        assert await manager.why_unavailable() == cause


@pytest.mark.parametrize("scheme", ["mysql", "postgresql"])
@pytest.mark.parametrize("greeting", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n", b"\x01\x00\x00\x00\x0a"])
async def test_something_else_on_the_databases_port_is_a_failed_connection(scheme, greeting):
    async def greet(_, writer):
        writer.write(greeting)
        writer.close()

    with closing(await asyncio.start_server(greet, "127.0.0.1", 0)) as server:
        url = f"{scheme}://me@127.0.0.1:{server.sockets[0].getsockname()[1]}/katib"
        async with managing(url, ready=False) as manager:
            assert (await manager.why_unavailable()).startswith("connection to the database")


@pytest.mark.parametrize(("limits", "points"), [({"max_calls": 4}, 1), ({"max_bytes": 1_700_000}, 1000)])
async def test_calls_beyond_the_limits_are_rejected_while_the_database_stalls(sqlite, limits, points):
    admission = Admission(**limits)
    async with managing(sqlite.url, admission=admission) as manager:
        with closing(sqlite3.connect(sqlite.path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            calls = [
                asyncio.create_task(manager.report("t", losses([n] * points), f"s{n}", 1)) for n in range(10)
            ]
            await eventually(lambda: sum(call.done() for call in calls) == 6, "six calls to be rejected")
            for call in filter(asyncio.Task.done, calls):
                with fails("RESOURCE_EXHAUSTED", "try again"):
                    await call
        assert (await asyncio.gather(*calls, return_exceptions=True)).count(None) == 4
        assert len(await manager.get("t")) == 4 * points
        assert admission.held_bytes == 0


async def test_katibs_collector_does_not_try_again_so_its_large_reports_wait_for_room(sqlite):
    admission = Admission(max_bytes=500_000)
    async with managing(sqlite.url, admission=admission) as manager:
        await asyncio.gather(*(manager.report(f"t{n}", losses(range(1000))) for n in range(12)))
        assert [len(await manager.get(f"t{n}")) for n in range(12)] == [1000] * 12
        assert admission.held_bytes == 0


async def test_a_call_given_up_while_it_waits_is_dropped(sqlite):
    admission = Admission(max_calls=10)
    async with managing(sqlite.url, admission=admission) as manager:
        with closing(sqlite3.connect(sqlite.path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            calls = []
            for value in range(3):
                calls.append(asyncio.create_task(manager.report("t", losses([value]))))
                await eventually(lambda: admission.free_calls == 10 - len(calls), "the call to wait")
            calls.pop(1).cancel()
            await eventually(lambda: admission.free_calls == 8, "the call to be given up")
        await asyncio.gather(*calls)
        assert await manager.values("t") == ["0", "2"]
