"""Measures the CPU time and the peak memory of a child process."""

import os
import subprocess
import tempfile
from typing import Any, NamedTuple


class ProcessUsage(NamedTuple):
    """The resources that a process used, and the start of its standard output."""

    cpu_s: float
    peak_mb: int
    output: str


def measure_process(*command: object, **popen_options: Any) -> ProcessUsage:
    """Run `command` with `popen_options` and return its usage. Exit with its error output if it fails.

    On Linux a child's peak memory starts from its parent's, so call this before the parent loads any model.
    """
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        process = subprocess.Popen(list(map(str, command)), stdout=stdout, stderr=stderr, **popen_options)
        _, status, usage = os.wait4(process.pid, 0)
        stdout.seek(0)
        stderr.seek(0)
        if status:
            raise SystemExit(f"{process.args} failed:\n{stdout.read(1000)}{stderr.read()}")
        return ProcessUsage(usage.ru_utime + usage.ru_stime, round(usage.ru_maxrss / 1024), stdout.read(1000))
