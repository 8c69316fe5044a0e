"""What following pods' logs costs one operator: when they are silent, when they trickle, and in a flood."""

import asyncio
import time

from benchmarks.process_tree import cpu_seconds, memory_mib

SECONDS = 10
LINES_A_SECOND = 10
LINES_A_WRITE = 250
CHATTER = "epoch 3 step 120 of 500, 14 batches in the queue, about four minutes left"
METRIC = "epoch 3 step 120 of 500, 14 batches in the queue, about loss=0.2718281828"


async def trickle(containers, line):
    """Each line is written alone, and so is sent alone."""
    began = time.monotonic()
    for beat in range(1, SECONDS * LINES_A_SECOND + 1):
        for container in containers if line else ():
            container.write(line)
        await asyncio.sleep(began + beat / LINES_A_SECOND - time.monotonic())
    return SECONDS * LINES_A_SECOND * len(containers) if line else 0


async def flood(containers, line, lines):
    writes = lines // LINES_A_WRITE
    for number in range(writes):
        containers[number % len(containers)].write(line, LINES_A_WRITE)
        await asyncio.sleep(0)
    return writes * LINES_A_WRITE


async def measure(stage, pods):
    await stage.submit(0, trials=pods, parallel=pods)
    containers = [await stage.kubelet.trials.get() for _ in range(pods)]
    for container in containers:
        await container.followed.wait()
    operator, points = stage.operators[0], 0
    loads = [
        ("silent", None, lambda line: trickle(containers, line)),
        (f"{LINES_A_SECOND} lines a second each", CHATTER, lambda line: trickle(containers, line)),
        (f"{LINES_A_SECOND} points a second each", METRIC, lambda line: trickle(containers, line)),
        ("a flood of lines", CHATTER, lambda line: flood(containers, line, 400_000)),
        ("a flood of points", METRIC, lambda line: flood(containers, line, 100_000)),
    ]
    print(f"{pods} pods, lines of {len(CHATTER) + 1} bytes")
    for name, line, load in loads:
        pids = operator.process.pid, stage.db_manager.pid
        began, before = time.monotonic(), [cpu_seconds(pid) for pid in pids]
        lines = await load(line)
        # A last point from each pod shows that all before it has been read.
        for container in containers if line else ():
            container.write(METRIC)
        points += (lines if line == METRIC else 0) + (pods if line else 0)
        while stage.points() < points:
            await asyncio.sleep(0.25)
        seconds = time.monotonic() - began
        cpu, db_cpu = (cpu_seconds(pid) - was for pid, was in zip(pids, before, strict=True))
        print(
            f"{name}: the operator {cpu / seconds:.2f} cores, {lines / cpu:,.0f} lines a CPU second, "
            f"{memory_mib(pids[0], 'VmHWM'):.0f} MiB; the DB manager {db_cpu / seconds:.2f} cores"
        )
    for container in containers:
        await stage.kubelet.finish(container)
    succeeded = await stage.succeeded()
    operator.new_log_records()
    print(f"{succeeded} trials succeeded; {stage.points()} points are stored, of {points}")
    assert (succeeded, stage.points()) == (pods, points)
