"""The real controller on the in-memory backend, one step at a time.

Each call that the controller makes to its backend or to a service is held twice: before it takes effect, and
before its reply is delivered. So is each wake. A test chooses which one moves next, which one fails, and
where the controller crashes. Only reads of one document are not held, since no backend suspends in them.
"""

import asyncio
import logging
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

import grpc

from tests.support.memory.clock import ManualClock
from tests.support.memory.documents import MemoryDocuments
from tests.support.memory.services import MemoryChannel, memory_services, rpc_error
from tests.support.memory.workloads import MemoryWorkloads
from tunery.controller.backend import Backend, TrialKey
from tunery.controller.loop import Controller
from tunery.errors import TuneryError
from tunery.spec.model.trial import Trial

WAKE = "wake"


class InlineLoop(asyncio.SelectorEventLoop):
    """Runs what is meant for a thread at once, which is faster and always in the same order."""

    def run_in_executor(self, executor, function, *arguments):
        future = self.create_future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    async def until_idle(self):
        while self._ready:
            await asyncio.sleep(0)


@dataclass(eq=False)
class Call:
    name: str
    """Such as `workloads.start`, or the name of an RPC."""
    arguments: tuple
    perform: object
    reply: asyncio.Future
    performed: bool = False
    result: object = None
    error: Exception | None = None

    def __str__(self):
        about = [each.name for each in self.arguments if isinstance(each, Trial | TrialKey)]
        return " ".join([self.name, *about])

    @property
    def is_remote(self):
        return self.name[0].isupper()


class _Held:
    """Stands between the controller and one part of its backend."""

    def __init__(self, hold, label, target):
        self._hold, self._label, self._target = hold, label, target

    def __getattr__(self, method):
        return partial(self._hold, f"{self._label}.{method}", getattr(self._target, method))


class _HeldDocuments(_Held):
    def __init__(self, hold, documents):
        super().__init__(hold, "documents", documents)
        self.experiment, self.trial = documents.experiment, documents.trial

    async def trials(self, experiment):
        await self._hold("documents.trials", partial(asyncio.sleep, 0))
        async for trial in self._target.trials(experiment):
            yield trial


class _Errors(logging.Handler):
    """The queues survive a bug in a reconciler and only log it."""

    def __init__(self):
        super().__init__(logging.ERROR)
        self.raised = []

    def emit(self, record):
        self.raised.append(record.exc_info[1] if record.exc_info else AssertionError(record.getMessage()))


class _Unobserved:
    async def called(self, call):
        pass

    async def performed(self, call):
        pass


class Simulation:
    def __init__(self, services, errors, *, like_a_cluster, queued):
        self.clock = ManualClock()
        self.documents = MemoryDocuments(self.clock, self.announce, like_a_cluster=like_a_cluster)
        self.workloads = MemoryWorkloads(self.clock, queued=queued)
        self.services = services
        self.calls = []
        """Those that are held, oldest first."""
        self.unanswered = []
        """Those that took effect, and whose reply the running controller has not had."""
        self.history = []
        self.last_active = None
        self.observer = _Unobserved()
        """Has `called` awaited for each call as it is made, and `performed` once it has taken effect."""
        self._errors = errors
        self._new_calls = []
        self._controller = self._task = None

    def announce(self, key):
        """Wake the controller for this key, after a delay that the test chooses."""

        async def wake():
            self._controller.wake(key)

        if not any(call.name == WAKE and call.arguments == (key,) for call in self.calls):
            self.calls.append(Call(WAKE, (key,), wake, asyncio.Future()))

    async def step(self, call):
        """Have the call take effect or, if it has, deliver its reply."""
        self.history.append(f"{'reply to' if call.performed else 'effect of'} {call}")
        if call.performed:
            self.unanswered.remove(call)
            await self._answer(call, call.error)
        elif call.name == WAKE:
            await call.perform()
            await self._answer(call, None)
        else:
            try:
                call.result = await call.perform()
            except (TuneryError, grpc.RpcError) as error:
                call.error = error
            call.performed = True
            self.unanswered.append(call)
            await self.observer.performed(call)

    async def step_until(self, name=None, *, but=()):
        """Take steps, oldest first, while there are any. Stops at a call of this name, and returns it."""
        while call := next((call for call in self.calls if call not in but), None):
            if call.name == name:
                return call
            await self.step(call)
        assert name is None, f"the controller does not call {name}"
        return None

    async def fail(self, call, error):
        """If the call has taken effect, it is only its reply that is lost."""
        self.history.append(f"{error!r} {'after' if call.performed else 'before'} {call}")
        await self._answer(call, rpc_error(error) if call.is_remote else error)

    async def pass_time(self, seconds):
        self.clock.advance(seconds)
        await self._react()

    async def restart(self):
        """Crash the controller where it stands, and start one that knows nothing."""
        await self.kill()
        self.history.append("a new controller")

        def remote(address, path, request):
            return self._hold(path.rpartition("/")[2], partial(self.services.answer, address, path), request)

        backend = Backend(
            _HeldDocuments(self._hold, self.documents),
            _Held(self._hold, "workloads", self.workloads),
            _Held(self._hold, "services", self.services),
            open_channel=partial(MemoryChannel, remote),
            clock=self.clock,
            last_active=self.last_active,
        )
        self._controller = Controller(backend)
        self._task = asyncio.create_task(self._controller.run())
        trials = self.documents.stored_trials if self.documents.like_a_cluster else ()
        for key in (*self.documents.stored_experiments, *trials):
            self.announce(key)
        await self._react()

    async def kill(self):
        if self._task:
            self._task.cancel()
            await asyncio.get_running_loop().until_idle()
            assert self._task.cancelled(), "the controller waits for something when it is told to end"
        self.calls, self.unanswered, self._new_calls = [], [], []

    async def _hold(self, name, method, *arguments):
        call = Call(name, arguments, partial(method, *arguments), asyncio.Future())
        self.calls.append(call)
        self._new_calls.append(call)
        return await call.reply

    async def _answer(self, call, error):
        if error:
            call.reply.set_exception(error)
        else:
            call.reply.set_result(call.result)
        await self._react()

    async def _react(self):
        """Let the controller run until all of it waits for a call or for the clock."""
        await asyncio.get_running_loop().until_idle()
        self.calls = [call for call in self.calls if not call.reply.done()]
        if self._errors.raised:
            raise self._errors.raised.pop()
        while self._new_calls:
            await self.observer.called(self._new_calls.pop(0))


@asynccontextmanager
async def simulation(folder, *, like_a_cluster, queued):
    """Needs an InlineLoop."""
    errors, logger = _Errors(), logging.getLogger("tunery.controller")
    async with memory_services(folder) as services:
        made = Simulation(services, errors, like_a_cluster=like_a_cluster, queued=queued)
        logger.addHandler(errors)
        try:
            yield made
        finally:
            logger.removeHandler(errors)
            await made.kill()
