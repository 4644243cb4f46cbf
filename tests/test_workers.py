"""Workers that are stopped, or die."""

import multiprocessing
import os
import subprocess
import sys

import pytest
from support import mir

from mirparse.cli import workers


@pytest.mark.skipif(multiprocessing.get_start_method() != "fork", reason="only a fork inherits handlers")
def test_a_worker_that_is_stopped_as_it_starts_prints_no_traceback(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.mir").write_text(mir("NOOP"))
    (script := tmp_path / "s.py").write_text(
        "import os, signal\n"
        "os.register_at_fork(after_in_child=lambda: signal.raise_signal(signal.SIGTERM))\n"
        "def edit(module): pass\n"
    )
    command = [sys.executable, "-m", "mirparse", tmp_path, "--apply", script, "-j", "2"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert "Traceback" not in done.stderr
    assert done.returncode == 1 and done.stderr.count("the process that worked on it died") == 2


class DiesWhenSent:
    def __reduce__(self):
        os._exit(1)


def test_a_worker_that_dies_halfway_through_its_answer():
    def work(item):
        return ["x" * (1 << 20), DiesWhenSent()] if item == 1 else item

    assert list(workers.shared(range(3), work, 2, lambda item: "dead")) == [0, "dead", 2]
