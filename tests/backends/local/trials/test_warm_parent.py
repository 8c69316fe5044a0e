import os
import signal
import sys

import psutil
import pytest

from tests.support.forked_trials import trials
from tests.support.projects import is_alive
from tests.support.waiting import wait_until
from tunery.backends.local.trials.supervisor import fork_safety

__all__ = ["trials"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a warm parent")

WAITS = """
    import os, time
    def train(wait=True):
        if wait:
            if os.fork() == 0:
                os.setsid()
                print(os.getpid())
            while not os.path.exists("go"):
                time.sleep(0.01)
        return 1
"""


def first_line(trial):
    wait_until(lambda: "\n" in trial.output, "a line of output")
    return trial.output.splitlines()[0]


async def test_modules_are_imported_once_and_no_trial_sees_what_another_changed(trials):
    (trials.path / "model.py").write_text("print('x', file=open('imports', 'a'))\nCALLS = []")
    trials.define("""
        import os, sys, numpy, model
        data = numpy.zeros(500_000)
        def train(crash=False):
            seen = [len(model.CALLS), data.sum(), os.environ.get("LEFT"), os.path.basename(os.getcwd())]
            model.CALLS.append(1)
            data[:] = 1
            os.environ["LEFT"] = "behind"
            os.chdir("/")
            sys.stdout.reconfigure(encoding="latin-1")
            print(os.environ["KATIB_TRIAL_NAME"], repr(sys.stdin.read()))
            if crash:
                os.abort()
            return {"seen": str(seen), "files": len(os.listdir("/proc/self/fd"))}
    """)

    first, crashed, last = [await trials.run(crash=each) for each in (False, True, False)]

    assert first.result == last.result
    # The standard streams, the lock on its output, and the listing itself.
    assert first.result == {"seen": f"[0, np.float64(0.0), None, '{trials.path.name}']", "files": 5}
    assert (crashed.output, crashed.attempt.read().exit_status) == ("trial-1 ''\n", 128 + signal.SIGABRT)
    assert (trials.path / "imports").read_text() == "x\nx\n", "once by the script, and once by the parent"
    assert trials.notices == []


async def test_a_trial_ends_as_an_interpreter_does_and_leaves_what_its_parent_made(trials):
    (trials.path / "model.py").write_text(
        "import tempfile\nSHARED = tempfile.TemporaryDirectory(dir='.')\nLOG = open('log', 'a')"
    )
    trials.define("""
        import atexit, ctypes, os, sys, tempfile, threading, model
        def train(code=None):
            global kept
            kept = open("unclosed", "w"), tempfile.TemporaryDirectory(dir=".")
            kept[0].write("text")
            model.LOG.write("x")
            atexit.register(print, "at exit")
            threading.Thread(target=lambda: threading.main_thread().join() or print("thread")).start()
            ctypes.CDLL(None).puts(b"from C")
            print(os.path.isdir(model.SHARED.name), model.SHARED.name, kept[1].name)
            sys.exit(code)
    """)

    ended = [await trials.run(code=each) for each in (None, 3, "words")]

    assert [each.attempt.read().exit_status for each in ended] == [0, 3, 1]
    lines = ended[2].output.splitlines()
    [(was_there, shared, own)] = [each.split() for each in lines if "tmp" in each]
    assert {"words", "thread", "at exit", "from C"} < set(lines)
    assert [(trials.path / each).read_text() for each in ("unclosed", "log")] == ["text", "xxx"]
    assert (was_there, os.path.exists(own)) == ("True", False)
    trials.launchers.close()
    assert not os.path.exists(shared)
    sys.modules["model"].SHARED.cleanup()
    sys.modules["model"].LOG.close()


async def test_a_stop_runs_finally_blocks_and_context_managers_but_not_in_a_pools_worker(trials):
    trials.define("""
        import contextlib, multiprocessing, signal, threading, time
        def train():
            worker = multiprocessing.get_context("fork").Process(
                target=lambda: print(signal.getsignal(signal.SIGTERM) == signal.SIG_DFL, end=" ")
            )
            worker.start()
            worker.join()
            threading.Thread(target=time.sleep, args=[600]).start()
            with contextlib.ExitStack() as stack:
                stack.callback(print, "closed")
                try:
                    print("training")
                    time.sleep(600)
                except Exception:
                    print("swallowed")
                finally:
                    signal.raise_signal(signal.SIGTERM)
                    print("saved")
    """)
    trial = await trials.start()
    first_line(trial)

    trial.attempt.stop(30)
    await trials.end_of(trial)

    assert trial.output == "True training\nsaved\nclosed\n"
    assert trial.attempt.read().exit_status == 128 + signal.SIGTERM


async def test_a_trial_outlives_its_parent_which_is_then_started_again(trials):
    trials.define(WAITS)
    trial = await trials.start()
    orphan = first_line(trial)
    parent = psutil.Process(trial.attempt.read().pid).ppid()

    os.kill(parent, signal.SIGKILL)
    wait_until(lambda: not is_alive(parent), "the parent to end")

    assert (await trials.run(wait=False)).result == {"loss": 1}
    (trials.path / "go").touch()
    assert (await trials.end_of(trial)).result == {"loss": 1}
    assert not is_alive(orphan)


async def test_the_forks_of_a_trial_are_found_after_its_supervisor_was_killed(trials):
    trials.define(WAITS)
    trial = await trials.start()
    processes = [first_line(trial), trial.attempt.read().group]

    os.kill(trial.attempt.read().pid, signal.SIGKILL)
    await trials.end_of(trial)

    wait_until(lambda: not trial.attempt.look().running and not any(map(is_alive, processes)), "their end")


async def test_libraries_are_imported_with_the_trials_own_gpus_and_thread_counts(trials):
    (trials.path / "model.py").write_text(
        "import os\ndef seen(at=[os.environ.get(each) for each in ('GPU', 'THREADS')], pid=os.getpid()):\n"
        "    return {'at': str(at), 'parent': pid}"
    )
    trials.define("import model\ndef train(): return model.seen()")

    wanted = [("0", "2"), ("1", "2"), ("0", "2"), ("0", "1")]
    results = [(await trials.run({"THREADS": count}, {"GPU": gpu})).result for gpu, count in wanted]

    assert [each["at"] for each in results] == [str(list(each)) for each in wanted]
    assert len({each["parent"] for each in results}) == 3


@pytest.mark.parametrize(
    ("code", "why"),
    [
        (
            "import threading as t; t.Thread(target=t.Event().wait, daemon=True).start()",
            "starts the thread Thread-1",
        ),
        ("import _thread, time; _thread.start_new_thread(time.sleep, (600,))", "starts a pool of threads"),
        ("import grpc; channel = grpc.server(None); channel.add_insecure_port('127.0.0.1:0')", "starts gRPC"),
        ("file = open(__file__)", "model.py open"),
        ("import subprocess; child = subprocess.Popen(['sleep', '600'])", "starts another process"),
    ],
    ids=["thread", "pool", "grpc", "file", "process"],
)
async def test_where_a_fork_is_unsafe_each_trial_is_fresh_and_the_reason_is_given_once(trials, code, why):
    (trials.path / "model.py").write_text(
        f"import os, sys\nif sys.argv[0].endswith('trial/__main__.py'):\n    {code}\n"
        "def is_fresh(pid=os.getpid()): return pid == os.getpid()"
    )
    trials.define("import model\ndef train(): return model.is_fresh()")

    assert [(await trials.run()).result for _ in range(2)] == [{"loss": 1}] * 2
    [notice] = trials.notices
    assert why in notice


async def test_a_function_that_cannot_be_loaded_fails_in_its_trial_with_the_cause(trials):
    (trials.path / "model.py").touch()
    trials.define("import model\ndef train(): return model.x")
    (trials.path / "model.py").unlink()

    assert "No module named 'model'" in (await trials.run()).output


def test_a_process_that_has_opened_a_gpu_is_not_forked(monkeypatch):
    monkeypatch.setattr(fork_safety, "open_files", lambda: {7: "/dev/nvidiactl"})

    assert fork_safety.obstacle(own=()) == "uses a GPU"
