"""Runs a command and prints its cost as JSON: stopwatch.py COMMAND...

A child's peak memory starts at its parent's, so this small process stands between the benchmark and the tool.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

_MAXRSS_PER_MB = 1 << 20 if sys.platform == "darwin" else 1 << 10


def timed(command: list, output: Path) -> dict:
    """The cost of a command that should write `output`, or the reason under "failed"."""
    output.unlink(missing_ok=True)
    done = subprocess.run([sys.executable, __file__, *command], capture_output=True, errors="replace")
    if done.returncode or not output.exists():
        return {"failed": (done.stderr.strip().splitlines() or ["no mesh"])[-1]}
    return json.loads(done.stdout)


def main(command: list[str]) -> None:
    started = time.perf_counter()
    status = subprocess.run(command, stdout=subprocess.DEVNULL).returncode
    seconds = time.perf_counter() - started
    if status:
        sys.exit(status if status > 0 else f"killed by signal {-status}")
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(json.dumps({"seconds": seconds, "cpu": used.ru_utime + used.ru_stime, "MB": used.ru_maxrss / _MAXRSS_PER_MB}))


if __name__ == "__main__":
    main(sys.argv[1:])
