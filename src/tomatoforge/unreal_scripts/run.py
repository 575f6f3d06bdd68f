"""Run this file in the Unreal editor to build the levels of the bundle that it lies in."""

import importlib
import sys
from pathlib import Path

if __name__ == "__main__":
    package = Path(__file__).resolve().parent
    # The editor's Python lives on between scripts, and may hold another bundle's copy.
    for name in [name for name in sys.modules if name.partition(".")[0] == package.name]:
        del sys.modules[name]
    sys.path.insert(0, str(package.parent))
    try:
        importlib.import_module(f"{package.name}.building").main(package.parent)
    finally:
        sys.path.remove(str(package.parent))
