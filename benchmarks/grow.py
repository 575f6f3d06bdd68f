"""Grow and mesh 160-day cherry tomato plants, beside Helios; then see how the cost rises with age.

    python benchmarks/grow.py --helios HELIOS_VENV/bin/python

That interpreter needs `pip install pyhelios3d`. Times are CPU seconds, the median over seeds.
"""

import argparse
import json
import subprocess
import time
from statistics import median

from tomatoforge.lsystem import grow_plant

DAYS = 160

HELIOS = """
import json, sys, time
from pyhelios import Context, PlantArchitecture
from pyhelios.types import vec3

runs = []
for seed in range(int(sys.argv[2])):
    with Context() as context:
        context.seedRandomGenerator(seed + 1)
        with PlantArchitecture(context) as plants:
            plants.loadPlantModelFromLibrary("cherrytomato")
            start = time.process_time()
            plants.buildPlantInstanceFromLibrary(vec3(0, 0, 0), float(sys.argv[1]))
            runs.append((time.process_time() - start, context.getPrimitiveCount()))
print()
print(json.dumps(runs))
"""


def ours(days, seed):
    start = time.process_time()
    triangles = len(grow_plant("cherry", days=days, seed=seed).mesh("close").faces)
    return time.process_time() - start, triangles


def report(label, runs):
    seconds, triangles = (median(column) for column in zip(*runs, strict=True))
    print(f"{label:<42}{seconds:7.3f} s {triangles:9,.0f} triangles")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--helios", metavar="PYTHON", help="an interpreter that has pyhelios3d")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()

    first = report(f"{DAYS} days, first plant (makes the textures)", [ours(DAYS, 1000)])
    seconds = {
        days: report(f"{days} days", [ours(days, seed) for seed in range(options.seeds)])
        for days in (40, 80, DAYS, 240, 330)
    }
    print(f"330 days cost {seconds[330] / seconds[DAYS]:.2f}x {DAYS} days; linear would be {330 / DAYS:.2f}x")
    if options.helios:
        command = [options.helios, "-c", HELIOS, str(DAYS), str(options.seeds)]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        helios = report(f"Helios, {DAYS} days", json.loads(output.splitlines()[-1]))
        print(f"first plant: {helios / first:.1f}x")
        print(f"ratio: {helios / seconds[DAYS]:.1f}")


if __name__ == "__main__":
    main()
