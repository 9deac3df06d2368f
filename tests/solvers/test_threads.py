import threading
import time

import pytest

from solvers.runtime.limits import Stopped, progress, reporting, time_limit
from solvers.runtime.threads import in_threads


def test_results_come_in_order_and_errors_come_through():
    assert list(in_threads(lambda n: time.sleep(n / 100) or n, [3, 1, 2])) == [3, 1, 2]
    with pytest.raises(ZeroDivisionError):
        list(in_threads(lambda n: 1 / n, [1, 0]))


def test_the_caller_stops_in_the_middle_of_a_long_call():
    release = threading.Event()
    with pytest.raises(Stopped), time_limit(0.1):
        list(in_threads(release.wait, [60]))
    release.set()


def test_progress_reaches_the_caller_and_ctrl_c_reaches_the_threads():
    ended = threading.Event()

    def work(_):
        with pytest.raises(Stopped):
            for _ in range(6000):
                progress("waiting", 0.5)
                time.sleep(0.01)
        ended.set()

    def interrupt(task, share):
        raise KeyboardInterrupt(f"{task} {share}")

    with pytest.raises(KeyboardInterrupt, match=r"waiting 0\.5"), reporting(interrupt):
        list(in_threads(work, [0]))
    assert ended.wait(30)
