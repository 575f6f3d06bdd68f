"""Time and peak memory of the whole `generate` command, start-up included. Linux only.

python benchmarks/generate.py
"""

import os
import subprocess
import sys
import tempfile
import time

CASES = {
    "default, 640x480": (64, []),
    "1920x1080": (4, ["--size", "1920x1080"]),
    "2,000 plants": (8, ["--set", "site.rows.count=20", "--set", "site.rows.plants_per_row=100"]),
}


def measure(frames, options):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "tomatoforge", "generate", "--out", folder, "--frames", str(frames)]
        start = time.perf_counter()
        process = subprocess.Popen([*command, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command + options)} failed")
    return (
        (time.perf_counter() - start) / frames,
        (usage.ru_utime + usage.ru_stime) / frames,
        usage.ru_maxrss / 1e6,
    )


if __name__ == "__main__":
    print(f"{'case':<20}{'frames':>8}{'s a frame':>11}{'CPU s':>8}{'peak GB':>9}")
    for name, (frames, options) in CASES.items():
        seconds, cpu, peak = measure(frames, options)
        print(f"{name:<20}{frames:>8}{seconds:>11.2f}{cpu:>8.2f}{peak:>9.2f}", flush=True)
