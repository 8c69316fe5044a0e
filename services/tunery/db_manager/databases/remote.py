"""What database servers have in common: a pool, time limits, safe retries, and naming what failed."""

import asyncio
import os
import socket
import ssl
import time
from abc import abstractmethod
from contextlib import suppress
from enum import Enum, auto
from typing import ClassVar

from tunery.db_manager.databases.credentials import read_password, tls_context
from tunery.db_manager.databases.interface import Database, Session, T, Unstorable, Work
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import TemporaryError, TuneryError

CONNECT_SECONDS = 10.0
WORK_SECONDS = 120.0
ABANDONED_SECONDS = 60
"""After this long in silence the server ends a transaction, so that a vanished replica frees its locks."""
LOCK_WAIT_SECONDS = 0.2
"""How long a change of columns waits for its table's lock, while every other statement queues behind it."""

_IDLE_SECONDS = 30.0
_TRIES = 4


class Fault(Enum):
    """What a driver's error means."""

    CONNECTION = auto()
    TLS = auto()
    CONTENTION = auto()
    DATA = auto()
    IDS_USED_UP = auto()
    OTHER = auto()


class RemoteSession(Session):
    is_pooled = False
    """A pooler gives it a server for one transaction at a time, so holding the lock keeps it busy."""

    @abstractmethod
    async def try_lock(self) -> bool:
        """Take the database's migration lock if it is free, until the connection ends."""

    async def begin(self) -> None:
        await self.execute("BEGIN")

    @abstractmethod
    def abort(self) -> None:
        """Drop the connection, in whatever state it is. The server rolls back."""

    @abstractmethod
    async def quit(self) -> None: ...


class RemoteDatabase(Database):
    """Opens a connection for each piece of work in progress: its user bounds their number."""

    ERRORS: ClassVar[tuple[type[Exception], ...]]
    """What the driver and its socket raise."""

    def __init__(self, url: DatabaseUrl) -> None:
        super().__init__(url)
        self._idle: list[tuple[float, RemoteSession]] = []

    @abstractmethod
    async def _open(self, password: bytes, tls: ssl.SSLContext | None) -> RemoteSession: ...

    @abstractmethod
    def _diagnose(self, error: BaseException) -> tuple[Fault, str]:
        """The meaning of one of ERRORS, and the server's words for it."""

    async def read(self, work: Work[T]) -> T:
        return await self._run(work, writing=False)

    async def write(self, work: Work[T]) -> T:
        return await self._run(work, writing=True)

    async def alter(self, work: Work[T]) -> T:
        sessions = [await self._connect()]
        try:
            # PostgreSQL's concurrent index build waits for every older statement, so none may wait for it.
            while not await sessions[0].try_lock():
                await asyncio.sleep(0.1)
            if sessions[0].is_pooled:
                sessions.append(await self._connect())
            return await work(sessions[-1])
        except self.ERRORS as error:
            words = self._fault(error)[1]
            message = f"cannot change the tables of the database {self.url}: {words}"
            if "denied" in words or "must be owner" in words:
                message += "; run the `tunery db` command, such as `migrate`, as a user who may"
            raise TemporaryError(message, reason="MigrationFailed") from None
        finally:
            for session in sessions:
                session.abort()

    async def aclose(self) -> None:
        while self._idle:
            await self._retire_oldest()

    async def _run(self, work: Work[T], *, writing: bool, tries: int = _TRIES) -> T:
        while self._idle and self._idle[0][0] < time.monotonic() - _IDLE_SECONDS:
            await self._retire_oldest()
        pooled = bool(self._idle)
        session = self._idle.pop()[1] if pooled else await self._connect()
        committing = False
        try:
            async with asyncio.timeout(WORK_SECONDS):
                if writing:
                    await session.begin()
                result = await work(session)
                if writing:
                    committing = True
                    await session.execute("COMMIT")
        except BaseException as error:
            session.abort()
            if not isinstance(error, self.ERRORS):
                raise
            fault, words = self._fault(error)
            stale = fault is Fault.CONNECTION and pooled and not isinstance(error, TimeoutError)
            while stale and self._idle:
                self._idle.pop()[1].abort()
            # A commit whose answer was lost may have happened. Only the sender can safely try that again.
            if tries == 1 or not (fault is Fault.CONTENTION or (stale and not committing)):
                raise self._explain(fault, words, committing=committing) from None
        else:
            self._idle.append((time.monotonic(), session))
            return result
        return await self._run(work, writing=writing, tries=tries - 1)

    async def _retire_oldest(self) -> None:
        _, session = self._idle.pop(0)
        try:
            with suppress(*self.ERRORS):
                await asyncio.wait_for(session.quit(), 1)
        finally:
            session.abort()

    async def _connect(self) -> RemoteSession:
        password, tls = read_password(self.url), tls_context(self.url)
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                return await self._open(password, tls)
        except UnicodeError:
            raise self._explain_connecting(socket.gaierror(0, "not a valid host name")) from None
        except self.ERRORS as error:
            raise self._explain_connecting(error) from None
        except TuneryError:
            raise
        except Exception as error:
            # A driver that is given another protocol's greeting fails in any way at all.
            cause = ConnectionError(f"its greeting was not understood ({type(error).__name__})")
            raise self._explain_connecting(cause) from None

    def _fault(self, error: BaseException) -> tuple[Fault, str]:
        if (cause := _system_error(error)) is None:
            return self._diagnose(error)
        if isinstance(cause, ssl.SSLError):
            return Fault.TLS, getattr(cause, "verify_message", None) or cause.strerror or str(cause)
        if isinstance(cause, TimeoutError):
            return Fault.CONNECTION, "no answer in time"
        return Fault.CONNECTION, os.strerror(cause.errno).lower() if cause.errno else str(cause)

    def _explain_connecting(self, error: Exception) -> TemporaryError:
        url = self.url
        if isinstance(cause := _system_error(error), socket.gaierror):
            message = f"look-up of the database's host {url.host} failed: {cause.strerror}"
            return TemporaryError(message, reason="DatabaseLookupFailed")
        fault, words = self._fault(error)
        if fault is Fault.CONNECTION:
            step, reason = f"connection to the database at {url.address}", "DatabaseConnectionFailed"
        elif fault is Fault.TLS:
            step, reason = f"TLS with the database at {url.address}", "DatabaseTlsFailed"
            if url.ssl_mode == "verify-full" and not url.options.keys() & {"sslmode", "sslrootcert"}:
                words += (
                    "; name its authority in TUNERY_DB_SSLROOTCERT, "
                    "or set TUNERY_DB_SSLMODE=prefer to connect without verifying it"
                )
        else:
            step, reason = f"login to the database at {url.address} as {url.user}", "DatabaseLoginFailed"
        return TemporaryError(f"{step} failed: {words}", reason=reason)

    def _explain(self, fault: Fault, words: str, *, committing: bool) -> TuneryError:
        if fault is Fault.DATA:
            return Unstorable("the character set or a constraint of the database's table rules it out")
        if fault is Fault.IDS_USED_UP:
            message = "the ids of observation_logs are used up: run `tunery db widen-ids`"
            return TemporaryError(message, reason="IdsUsedUp")
        if fault in (Fault.CONNECTION, Fault.TLS):
            doubt = "; the call may or may not have been stored" if committing else ""
            message = f"connection to the database at {self.url.address} failed: {words}{doubt}"
            return TemporaryError(message, reason="DatabaseConnectionFailed")
        message = f"the database at {self.url.address} answered: {words}"
        return TemporaryError(message, reason="DatabaseFailed")


def _system_error(error: BaseException | None) -> OSError | None:
    """Drivers wrap the error of the socket, which says more than theirs."""
    while error is not None and not isinstance(error, OSError):
        error = error.__cause__
    return error
