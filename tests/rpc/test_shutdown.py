import asyncio
import signal
import subprocess
import sys

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.rpc.processes import ask, health, scripted
from tests.rpc.scripted_service import SERVICES
from tests.support.waiting import PATIENCE, eventually
from tunery.rpc.channel import open_channel
from tunery.rpc.server import Server, ServerOptions


async def exit_status(server):
    return await asyncio.to_thread(server.process.wait, PATIENCE)


async def is_refused(address):
    try:
        await ask(address)
    except grpc.RpcError:
        return True
    return False


async def test_sigterm_refuses_new_calls_and_lets_one_in_flight_finish(tmp_path):
    gate = tmp_path / "gate"
    with scripted("--health-listen", ":0") as server:
        call = asyncio.create_task(ask(server.address, "await-file", str(gate)))
        await server.began("await-file")
        server.process.terminate()
        await eventually(lambda: is_refused(server.address), "new calls to be refused")
        probes = server.logged("listening")[0]["health_address"]
        assert await health(probes, "api.v1.beta1.DBManager") == "NOT_SERVING"
        assert not call.done()
        gate.touch()
        assert await call == str(gate)
        assert await exit_status(server) == 0
        assert server.logged("stopped")


async def test_a_second_ctrl_c_does_not_wait_for_the_drain(tmp_path):
    with scripted() as server:
        call = asyncio.create_task(ask(server.address, "await-file", str(tmp_path / "never")))
        await server.began("await-file")
        server.process.send_signal(signal.SIGINT)
        await eventually(lambda: server.logged("draining"), "the drain")
        server.process.send_signal(signal.SIGINT)
        assert await exit_status(server) == 130
        with pytest.raises(grpc.RpcError):
            await call


async def test_a_supervised_service_exits_when_its_input_closes():
    with scripted() as server:
        server.process.stdin.close()
        assert await exit_status(server) == 0
        assert server.logged("stopped")


async def test_an_endless_computation_holds_up_neither_health_nor_exit():
    with scripted() as server:
        call = asyncio.create_task(ask(server.address, "compute"))
        await server.began("compute")
        assert await health(server.address) == "SERVING"
        server.process.stdin.close()
        assert await exit_status(server) == 0
        assert server.logged("exiting with work unfinished")
        with pytest.raises(grpc.RpcError):
            await call


async def test_a_health_watcher_is_notified_of_the_drain_and_does_not_hold_it_up():
    server = await Server(SERVICES, ServerOptions(drain_seconds=10 * PATIENCE)).__aenter__()
    async with open_channel(str(server.address)) as channel:
        watch = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert (await watch.read()).status == health_pb2.HealthCheckResponse.SERVING
        stopping = asyncio.create_task(server.__aexit__())
        assert (await watch.read()).status == health_pb2.HealthCheckResponse.NOT_SERVING
        assert await asyncio.wait_for(watch.read(), PATIENCE) is grpc.aio.EOF
    await asyncio.wait_for(stopping, PATIENCE)


LATE_SIGNAL = """
import asyncio, signal
from tunery.rpc import shutdown

async def main():
    shutdown.on_stop_signal(lambda: None)
    shutdown.exit_after_clean_up()
    loop = asyncio.get_running_loop()
    remove = loop.remove_signal_handler
    # The loop calls this as it closes, when its pipe is gone already.
    loop.remove_signal_handler = lambda number: (signal.raise_signal(number), remove(number))

asyncio.run(main())
"""


def test_a_signal_while_the_loop_closes_prints_no_traceback():
    done = subprocess.run([sys.executable, "-c", LATE_SIGNAL], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
