"""python -m benchmarks.command ...: the `ogive` command, which then prints its peak memory."""

import re
from pathlib import Path


def peak_mb():
    """Linux's record. Unlike getrusage, it leaves out the parent process's."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


if __name__ == "__main__":
    from ogive.cli.main import main

    try:
        main()
    finally:
        print(peak_mb())
