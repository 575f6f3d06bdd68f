"""The editor's executable: it runs a script in the fake editor, or with -game, the fake simulator."""

import json
import os
import sys
import time
from pathlib import Path

from tests.unreal.fake_editor import Editor
from tests.unreal.fake_simulator import Simulator


def main():
    project, *arguments = sys.argv[1:]
    options = dict(argument.partition("=")[::2] for argument in arguments)
    faults = os.environ.get("FAKE_FAULTS", "").split(",")
    assert "-unattended" in options
    if "crash" in faults:
        sys.exit(3)
    time.sleep(60 * ("hang" in faults) + ("slow start" in faults))
    if "-game" not in options:
        Editor(project, faults).run(options["-ExecutePythonScript"])
        return
    settings = json.loads(Path(options["-settings"]).read_bytes())
    assert settings["ApiServerPort"] != 41451
    Simulator(project, arguments[0], settings, faults, settings["ApiServerPort"]).serve()
