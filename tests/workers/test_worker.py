import ctypes
import functools
import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from sqgame.errors import BadInput
from sqgame.game.turns import Turn
from sqgame.workers import serving
from sqgame.workers.worker import Worker, WorkerLost, call_elsewhere, job_for


@pytest.fixture(scope="module")
def worker():
    with Worker() as shared:
        yield shared


def call(worker, function, *args, on_event=None, **limits):
    return worker.run(job_for(functools.partial(function, *args), **limits), on_event)


def gone(pids, patience=20):
    """Whether all these processes have ended, or soon do."""

    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + patience
    while any(map(running, pids)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return not any(map(running, pids))


def as_turn(turn, action):
    serving.turn_cell()[0] = turn
    action()


def hog():
    kept = []
    while len(kept) < 200:
        kept.append(np.ones(1_000_000))
    time.sleep(60)


def detach_a_sleeper():
    shell = subprocess.run(
        "sleep 100 >/dev/null & echo $!", shell=True, stdout=-1, start_new_session=True
    )
    return int(shell.stdout)


def test_a_call_returns_its_value_whatever_it_prints(worker):
    def noisy(x):
        print("text")
        os.write(1, b"\x80\x00bytes")
        return x + 1

    assert call(worker, noisy, 41) == 42


def test_events_arrive_in_order(worker):
    events = []
    call(worker, lambda: [serving.emit(i) for i in range(50)], on_event=events.append)
    assert events == list(range(50))


def test_no_call_sees_what_another_left(worker):
    def count():
        sys.calls = getattr(sys, "calls", 0) + 1
        return sys.calls

    assert [call(worker, count), call(worker, count)] == [1, 1]


def test_bad_input_crosses_and_other_exceptions_come_as_text(worker):
    class Awkward(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def fail(error, *args):
        raise error(*args)

    with pytest.raises(BadInput, match=r"^no good$"):
        call(worker, fail, BadInput, "no good")
    with pytest.raises(WorkerLost, match="Awkward: this and that"):
        call(worker, fail, Awkward, "this", "that")


@pytest.mark.parametrize(
    ("action", "limits", "cause", "detail"),
    [
        (lambda: sum(range(10**12)), {"timeout": 0.2}, "timeout", "0.2 s"),
        (hog, {"memory_gb": 0.1}, "memory", "0.1 GB"),
        (lambda: os._exit(0), {}, "died", "status 0"),
        (lambda: os._exit(7), {}, "died", "status 7"),
        (lambda: ctypes.string_at(0), {}, "died", "SIGSEGV"),
    ],
)
def test_a_loss_names_its_cause_and_turn_and_costs_one_call(worker, action, limits, cause, detail):
    with pytest.raises(WorkerLost, match=detail) as caught:
        call(worker, as_turn, Turn.ADVERSARY, action, **limits)
    assert (caught.value.cause, caught.value.turn) == (cause, Turn.ADVERSARY)
    assert call(worker, abs, -1) == 1


def with_forks(count, action):
    children = []
    for _ in range(count):
        if (child := os.fork()) == 0:
            action()
            os._exit(0)
        children.append(child)
    return [os.waitpid(child, 0)[1] for child in children]


def test_pages_that_forks_share_count_once(worker):
    def share():
        kept = np.ones(300_000_000, np.uint8)
        return with_forks(4, lambda: time.sleep(1.5)), len(kept)

    assert call(worker, share, memory_gb=0.4) == ([0] * 4, 300_000_000)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which pages are shared")
@pytest.mark.parametrize("way", ["own", "written", "shared among grandchildren"])
def test_pages_that_forks_add_are_counted(worker, way):
    def hold(sharers=0):
        kept = np.ones(100_000_000, np.uint8)
        with_forks(sharers, lambda: time.sleep(20))
        return time.sleep(20), kept

    def write():
        kept = np.ones(100_000_000, np.uint8)
        with_forks(3, lambda: (kept.fill(2), time.sleep(20)))

    actions = {"own": lambda: with_forks(4, hold), "written": write}
    with pytest.raises(WorkerLost, match="memory limit"):
        call(worker, actions.get(way, lambda: with_forks(4, lambda: hold(2))), memory_gb=0.25)


def test_a_match_that_goes_round_for_ever_is_the_learners_fault(worker):
    def rounds():
        while True:
            for turn in Turn:
                as_turn(turn, lambda: time.sleep(0.003))

    with pytest.raises(WorkerLost) as caught:
        call(worker, rounds, timeout=1.5)
    assert caught.value.turn is Turn.LEARNER


def test_uncharged_time_does_not_count(worker):
    def compile_slowly():
        with serving.uncharged():
            time.sleep(0.8)
        return "done"

    assert call(worker, compile_slowly, timeout=0.4) == "done"


def test_a_worker_can_use_a_worker(worker):
    def nested():
        with Worker() as inner:
            return call(inner, lambda: os.environ["OPENBLAS_NUM_THREADS"])

    assert call(worker, nested) == "1"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can adopt detached processes")
def test_what_a_call_started_ends_with_it(worker):
    assert gone([call(worker, detach_a_sleeper)])


def test_modules_in_the_working_folder_load_but_shadow_nothing(tmp_path, monkeypatch):
    for name in ("random", "pickle", "colorsys"):
        (tmp_path / f"{name}.py").write_text("raise RuntimeError('shadowed')")
    (tmp_path / "beside.py").write_text("VALUE = 5")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with Worker() as worker:
        assert call(worker, lambda: __import__("colorsys") and __import__("beside").VALUE) == 5


OWNER = """
import subprocess
from sqgame.workers import serving
from sqgame.workers.worker import Worker, job_for

def spin():
    subprocess.Popen(["sleep", "100"], start_new_session=True)
    serving.emit("spinning")
    sum(range(10**12))

Worker().run(job_for(spin), lambda event: print(event, flush=True))
"""


def test_everything_dies_with_an_owner_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", OWNER], stdout=subprocess.PIPE) as owner:
        assert owner.stdout.readline() == b"spinning\n"
        family = [process.pid for process in psutil.Process(owner.pid).children(recursive=True)]
        owner.send_signal(signal.SIGKILL)
    assert len(family) == 4
    assert gone(family)


def test_a_worker_hashes_alike_whatever_the_environment(worker, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "6640")  # As Dask's nanny sets it.
    with Worker() as under_dask:
        assert call(under_dask, hash, "text") == call(worker, hash, "text")
        assert call(under_dask, lambda: sys.flags.hash_randomization) == 0


def test_a_cached_function_travels_with_its_caller(worker):
    @functools.cache
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    assert call(worker, fibonacci, 80) == 23416728348467685


def test_calls_elsewhere_share_one_second_worker_and_are_off_the_clock(worker):
    def slow_server():
        time.sleep(0.6)
        return os.getppid()

    def both_servers():
        return os.getppid(), call_elsewhere(slow_server)

    first, second = (call(worker, both_servers, timeout=0.4) for _ in range(2))
    assert first == second and first[0] != first[1]
    with pytest.raises(WorkerLost, match="status 3"):
        call(worker, call_elsewhere, os._exit, 3)
