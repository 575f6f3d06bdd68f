"""Through the command's own entry point: one line that names the cause, a failure, and nothing lost."""

import errno
import io
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.datasets.labelled import coco_folder, outlined, picture, save_text
from tomatoforge.cli.main import main
from tomatoforge.datasets import Frame, write_dataset

GENERATE = "generate --out out"
CASES = {
    f"{GENERATE} --frames 0": "frames: .*greater than or equal to 1",
    f"{GENERATE} --size 99999x480": "size.0: .*4096",
    f"{GENERATE} --set size=640": "WIDTHxHEIGHT",
    f"{GENERATE} --set frames": "key=value",
    f"{GENERATE} --set =3": "key=value",
    f"{GENERATE} --set frames=many": "frames: .*integer",
    f"{GENERATE} --set crop.day=3": "did you mean 'days'",
    f"{GENERATE} --set crop.days=nan": "crop.days: must be a number",
    f"{GENERATE} --set crop.plants=chery": "did you mean 'cherry'",
    f"{GENERATE} --set light.hour=0:15": "light.hour: must be a number",
    f"{GENERATE} --set site.rows.count=100000": "site.rows.count: .*500",
    f"{GENERATE} --set site.rows.count=500": "limit of 20000",
    f"{GENERATE} --set camera.poses=[{{position:\t[0,0,1300],target:\t[0,1,0]}}]": "within 1000 m",
    f"{GENERATE} --set camera.calibration=lens.yml": "lens.yml does not exist",
    "generate --out file": "file is a file",
    "generate --out file/below": "file is a file",
    "generate --out mine": "already holds other files",
    "grow --out out --days nan": "days must be from 0 to 730",
    "grow --out out --count 999999999": "count must be from 1 to 100000",
    "grow --out mine --days 5": "plants.csv .*did not write it",
    "inspect empty": "not a dataset",
    "inspect renders --out file": "file is a file",
    "export cut-photo --format coco --out out": "a.png cannot be read",
    "export cut-shard --format png --out out": "000000.parquet is damaged",
    "export renders:tset --format png --out out": "no split 'tset'",
    "export owner/name --format png --out out": "cannot be fetched as a dataset",
    "publish renders owner/name --public": "needs a licence",
    "segment empty --out out": "holds no photos",
    "segment cut-photo --model bert --out out": "bert is not a model",
    "segment cut-photo --model renders --out out": "a dataset, not a model",
    "segment cut-photo --out out --set short_side=0": "short_side: .*28",
    "evaluate sam3 --on renders --out mine": "evaluation.json .*did not write it",
    "train renders --out out --set weights=1": "weights: must be a list",
}


@pytest.fixture
def desk(tmp_path, monkeypatch):
    (folder := tmp_path / "Gewächshaus 番茄").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    Path("empty").mkdir()
    save_text(Path("file"), "text")
    save_text(Path("mine/plants.csv"), "plant,height\n1,2\n")
    save_text(Path("mine/evaluation.json"), {"taste": 5})
    save_text(Path("bert/config.json"), {"model_type": "bert"})
    coco_folder(Path("cut-photo"), outlined("tomato"))
    for name in ("renders", "cut-shard"):
        write_dataset(name, {"validation": [Frame("a", picture(), np.ones((30, 40), np.uint8))]})
    for path in (Path("cut-photo/a.png"), Path("cut-shard/data/validation/000000.parquet")):
        path.write_bytes(path.read_bytes()[:100])
    return folder


def ending(monkeypatch, command):
    monkeypatch.setattr(
        sys, "argv", ["tomatoforge", *(word.replace("\t", " ") for word in command.split(" "))]
    )
    with pytest.raises(SystemExit) as ended:
        main()
    return ended


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", CASES)
def test_a_mistake_is_one_line_and_changes_no_file(desk, monkeypatch, command):
    before = files(desk)
    ending(monkeypatch, command).match(rf"\Aerror: .*{CASES[command]}.*\Z")
    assert files(desk) == before


def test_an_unwritable_folder_is_named(desk, monkeypatch):
    def refuse(path, **_):
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    monkeypatch.setattr(Path, "mkdir", refuse)  # the tests may run as root, whom no mode stops
    assert ending(monkeypatch, GENERATE).value.code == "error: out: Permission denied"


def test_ctrl_c_says_so_and_leaves_no_half_export(desk, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("tomatoforge.datasets.exports.png.frame_record", interrupt)
    assert ending(monkeypatch, "export renders --format png --out out").value.code == 130
    assert "stopped" in capsys.readouterr().err and not list(Path("out").iterdir())


def test_help_can_be_redirected_in_a_windows_code_page(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    assert ending(monkeypatch, "sweep --help").value.code == 0
    assert b"plot IoU against" in written.getvalue()
