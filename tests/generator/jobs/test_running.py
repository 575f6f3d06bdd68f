import errno
import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tests.datasets.frames import contents, drawn_frame
from tests.generator.jobs.source import draw, job
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import open_dataset, write_dataset
from tomatoforge.generator.jobs import Job, estimating, resolve_settings, run_job
from tomatoforge.generator.jobs.job import scene_split


@pytest.fixture
def start(request):
    def start(folder, mode):
        command = [sys.executable, "-m", "tests.generator.jobs.source", folder, mode]
        return subprocess.Popen(command, cwd=request.config.rootpath)

    return start


def test_a_killed_and_resumed_run_equals_an_unbroken_one(tmp_path, start, unbroken):
    out = tmp_path / "out"
    assert start(out, "die").wait() == 9
    assert len(open_dataset(out)) == 12 and list(out.rglob("*.partial"))
    for partial in out.rglob("*.partial"):
        os.utime(partial, (0, 0))  # some file systems keep time too coarsely to tell it from a live job's
    assert run_job(job(), out).rendered == 10
    assert contents(out) == unbroken


def test_simultaneous_shards_equal_one_process(tmp_path, start, unbroken):
    assert [process.wait() for process in [start(tmp_path, "0/2"), start(tmp_path, "1/2")]] == [0, 0]
    assert contents(tmp_path) == unbroken


@pytest.mark.parametrize(
    ("raised", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), TomatoforgeError)],
)
def test_ctrl_c_or_a_full_disk_leaves_whole_scenes_and_a_true_card(tmp_path, unbroken, raised, seen):
    def failing(settings, seed, scene, count):
        yield from draw(settings, seed, scene, count)
        if scene == 2:
            raise raised

    with pytest.raises(seen):
        run_job(job(source=failing), tmp_path)
    assert not list(tmp_path.rglob("*.partial")) and "12 of 22 frames" in (tmp_path / "README.md").read_text(
        "utf-8"
    )
    run_job(job(), tmp_path)
    assert contents(tmp_path) == unbroken


def test_more_frames_extend_and_fewer_take_nothing_away(tmp_path, unbroken):
    assert [run_job(job(frames), tmp_path).rendered for frames in (8, 22, 22, 3)] == [8, 16, 0, 0]
    assert contents(tmp_path) == unbroken


def test_a_truncated_shard_is_rendered_again(tmp_path, unbroken):
    run_job(job(), tmp_path)
    (tmp_path / "data/train/000002.parquet").write_bytes(b"PAR1")
    assert run_job(job(), tmp_path).rendered == 6
    assert contents(tmp_path) == unbroken


def test_chosen_scenes_can_come_one_at_a_time(tmp_path, unbroken):
    assert [run_job(job(), tmp_path, scenes=chosen).frames for chosen in ([], [3], [1, 0, 2])] == [0, 4, 22]
    assert contents(tmp_path) == unbroken


def test_other_settings_are_refused_with_what_differs(tmp_path):
    run_job(job(2), tmp_path)
    before = contents(tmp_path)
    with pytest.raises(
        TomatoforgeError, match="seed was 0 and is now 1; frames_per_scene was 6 and is now 5"
    ):
        run_job(job(seed=1, frames_per_scene=5), tmp_path)
    with pytest.raises(TomatoforgeError, match="backend was embedded and is now unreal"):
        run_job(replace(job(), backend="unreal"), tmp_path)
    assert contents(tmp_path) == before


def test_unrelated_folders_are_refused_untouched(tmp_path):
    write_dataset(tmp_path / "stored", {"train": [drawn_frame(0)]})
    before = contents(tmp_path)
    for folder, message in ((tmp_path, "already holds"), (tmp_path / "stored", "not generated")):
        with pytest.raises(TomatoforgeError, match=message):
            run_job(job(), folder)
    assert contents(tmp_path) == before


def test_a_source_that_stops_short_writes_no_shard(tmp_path):
    with pytest.raises(TomatoforgeError, match="gave 2 frames instead of 6"):
        run_job(job(source=lambda settings, seed, scene, count: draw(settings, seed, scene, 2)), tmp_path)
    assert not list(tmp_path.rglob("*.parquet*"))
    assert run_job(job(3, seed=1), tmp_path).frames == 3  # so the folder is free for other settings


def test_a_users_file_is_known_by_its_contents_and_its_path_is_not_kept(tmp_path):
    def with_prop(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return job(2, site={"props": [{"path": tmp_path / name}]})

    run_job(with_prop("here/crate.obj", "v 0 0 0"), tmp_path / "out")
    assert not any(tmp_path.name.encode() in data for data in contents(tmp_path / "out").values())
    assert run_job(with_prop("moved/crate.obj", "v 0 0 0"), tmp_path / "out").rendered == 0
    with pytest.raises(TomatoforgeError, match=r"site\.props\.0\.path was"):
        run_job(with_prop("here/crate.obj", "v 1 1 1"), tmp_path / "out")


@pytest.mark.parametrize("shard", ["2/2", "0/0", "-1/2", "1", (3, 1)])
def test_a_bad_shard_is_refused_before_anything_is_written(tmp_path, shard):
    with pytest.raises(TomatoforgeError, match="--shard needs"):
        run_job(job(), tmp_path / "out", shard=shard)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("share", [0.01, 0.1, 0.5, 0.9])
def test_every_length_of_run_holds_the_validation_share(share):
    held_out = np.cumsum([scene_split(scene, share) == "validation" for scene in range(500)])
    assert list(held_out[:2]) == [0, 1]
    assert np.abs(held_out - share * np.arange(1, 501))[100:].max() <= 0.5 + 1e-9


def test_the_paper_preset_comes_as_close_to_its_split_as_whole_scenes_can():
    settings, frames = resolve_settings("paper"), Counter()
    for task in Job(settings, 0, draw).scenes():
        frames[task.shard.split] += task.frames
    assert frames.total() == 68000 and abs(frames["validation"] - 5553) <= settings.frames_per_scene / 2


def test_a_dry_run_predicts_time_and_disk_and_writes_nothing(tmp_path, monkeypatch, unbroken):
    clock = [0.0]

    def slow(settings, seed, scene, count):
        clock[0] += 10 if clock[0] else 100  # the first scene also compiles
        for frame in draw(settings, seed, scene, count):
            clock[0] += 2
            yield frame

    monkeypatch.setattr(estimating, "perf_counter", lambda: clock[0])
    cost = estimating.estimate_job(job(source=slow), tmp_path / "out")
    assert (cost.frames, cost.scenes, cost.seconds) == (22, 4, 4 * 10 + 22 * 2)
    size = sum(len(data) for name, data in unbroken.items() if name.endswith(".parquet"))
    assert cost.bytes == pytest.approx(size, rel=0.1) and not list(tmp_path.iterdir())


def test_load_dataset_sees_ids_and_depth_intact_and_an_extension(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)

    def generate_and_load(folder, *arguments, **options):
        run_job(job(*arguments, **options), folder)
        return datasets.load_dataset(str(folder), cache_dir=tmp_path / "cache")

    assert generate_and_load(tmp_path / "set", 3).num_rows == {"train": 3}
    loaded = generate_and_load(tmp_path / "set", 14)
    assert loaded.num_rows == {"train": 8, "validation": 6}
    row, truth = loaded["train"][7], drawn_frame(13)
    for name in ("depth", "semantic", "plant_instance", "fruit_instance"):
        np.testing.assert_array_equal(np.array(row[name]), getattr(truth, name), strict=True)
    assert (row["id"], row["fruit"][1]["id"]) == (truth.id, truth.fruit[1].id)
    same_name = generate_and_load(tmp_path / "elsewhere/set", 14, seed=1)
    assert np.array_equal(same_name["train"][7]["depth"], drawn_frame(13, seed=1).depth)
