"""The benchmark table: our speed as a ratio to each peer's, measured in the same run.

    python benchmarks/table.py [--cycles PYTHON] [--helios PYTHON]

Each PYTHON is an interpreter that has that peer; a row without its peer is left out. The details of each
benchmark go to standard error. Run nothing else meanwhile.
"""

import argparse
import subprocess
import sys
from pathlib import Path

# The script, the option that names its peer's interpreter, the job and the peer.
BENCHMARKS = [
    ("render.py", "cycles", "Labelled frames at equal PSNR", "Cycles"),
    ("grow.py", "helios", "Growing and meshing a 160-day plant", "Helios"),
    ("reading.py", None, "Shuffled reading of a dataset", "Hugging Face's `datasets`"),
    ("sam3.py", None, "SAM 3 inference", "transformers' reuse recipe"),
    ("trees.py", None, "Separating a photo's trees", "transformers' SAM 2, given the points"),
]


def ratio(script, *arguments):
    """Every benchmark ends with the line `ratio: N`."""
    command = [sys.executable, Path(__file__).with_name(script), *arguments]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(f"{script}\n{output}", file=sys.stderr)
    return float(output.splitlines()[-1].removeprefix("ratio: "))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cycles", metavar="PYTHON", help="an interpreter that has bpy==5.0.1")
    parser.add_argument("--helios", metavar="PYTHON", help="an interpreter that has pyhelios3d")
    peers, rows = vars(parser.parse_args()), []
    for script, option, job, peer in BENCHMARKS:
        if option and not peers[option]:
            rows.append(f"| {job} | {peer} | not run: needs `--{option}` |")
        else:
            arguments = [f"--{option}", peers[option]] if option else []
            rows.append(f"| {job} | {peer} | {ratio(script, *arguments):.1f}× |")
    print("| Job | Peer | Our speed |\n|---|---|--:|", *rows, sep="\n")
