import gc
import subprocess
import sys

import pytest

import sqgame
from sqgame.workers.worker import job_for


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_loading_a_name_leaves_the_callers_collector_as_it_was(switch):
    switch()
    try:
        assert not hasattr(sqgame, "no_such_name")
        assert gc.isenabled() == (switch is gc.enable)
    finally:
        gc.enable()


def test_a_command_works_with_the_collector_running():
    script = "import gc, sqgame.cli; sqgame.list = gc.isenabled; sqgame.cli.main()"
    assert subprocess.check_output([sys.executable, "-c", script, "list"]) == b"True\n"


def test_so_does_a_worker(warm_worker):
    assert warm_worker.run(job_for(gc.isenabled))
