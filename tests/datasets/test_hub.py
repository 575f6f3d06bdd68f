import json
import threading

import huggingface_hub
import pytest
from huggingface_hub import constants
from typer.testing import CliRunner

from tests.datasets.frames import assert_same_frame, contents, drawn_frame
from tests.datasets.hub_stand_in import TOKEN, Hub, Repository
from tests.datasets.labelled import save_text
from tomatoforge.cli.datasets import app
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import open_dataset, publish, resolve_folder, write_dataset
from tomatoforge.datasets.hub import publishing


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """Points the real client at the stand-in, and away from the user's token and cache."""
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_TOKEN_PATH": str(tmp_path / "token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        huggingface_hub.close_session()
        yield server
        server.shutdown()
        huggingface_hub.close_session()


def model_folder(folder, header="tags: [a]", **description):
    files = ["weights.safetensors", "README.md"]
    save_text(folder / "tomatoforge.json", {"kind": "model", "files": files, **description})
    save_text(folder / "README.md", f"---\n{header}\n---\nUse --model THIS_MODEL.\n")
    save_text(folder / "weights.safetensors", "weights")
    return folder


def test_a_dataset_goes_up_private_with_only_its_own_files_and_opens_by_its_id(hub, stored, tmp_path):
    own = set(contents(stored))
    for name in ("notes.txt", ".env", "data/train/000000 copy.parquet"):
        save_text(stored / name, "private")
    before = contents(stored)
    result = publish(stored, "lab/set", authors=["The lab"], citation="@misc{set}", license="CC-BY-4.0")
    repository = hub.repositories["datasets/lab/set"]
    assert repository.private and set(repository.files) == set(result.files) == own
    card = huggingface_hub.DatasetCard(repository.files["README.md"].decode())
    assert card.data.license == "cc-by-4.0"
    assert all(
        words in card.text for words in ("The lab", "@misc{set}", 'load_dataset("lab/set"', "| train | 5 |")
    )
    assert not any(
        secret.encode() in data for secret in (TOKEN, tmp_path.name) for data in repository.files.values()
    )
    assert contents(stored) == before
    fetched = open_dataset("lab/set:validation")
    assert fetched.name == "lab/set"
    assert_same_frame(fetched.read(1), open_dataset(stored).read(6))


def test_an_interrupted_upload_resumes_and_turns_public_only_when_whole(hub, stored, monkeypatch):
    monkeypatch.setattr(publishing, "FILES_PER_COMMIT", 3)
    hub.commits_allowed = 1
    with pytest.raises(TomatoforgeError, match=r"will resume.*Storage limit"):
        publish(stored, "lab/set", public=True, license="mit")
    repository = hub.repositories["datasets/lab/set"]
    assert repository.private and len(repository.files) == 3
    hub.commits_allowed = 2
    publish(stored, "lab/set", public=True, license="mit")
    assert not repository.private and set(repository.files) == set(contents(stored))
    assert len(hub.uploads) == len(set(hub.uploads)) == 5


def test_a_dry_run_and_a_refusal_use_no_network(hub, stored):
    result = CliRunner().invoke(app, ["publish", str(stored), "lab/set", "--dry-run"])
    assert "Would publish a private dataset (7 files" in result.output and "## Columns" in result.output
    with pytest.raises(TomatoforgeError, match="--public needs a licence"):
        publish(stored, "lab/set", public=True)
    assert not hub.requests


@pytest.mark.parametrize(
    ("existing", "message"),
    [
        (Repository(False), "is public"),
        (Repository(True, {"data/train/000009.parquet": b""}), "would be mixed"),
    ],
)
def test_an_unsuitable_repository_is_left_as_it_is(hub, stored, existing, message):
    hub.repositories["datasets/lab/set"] = existing
    with pytest.raises(TomatoforgeError, match=message):
        publish(stored, "lab/set")
    assert "README.md" not in existing.files and not hub.uploads


def test_the_terms_of_real_data_carry_over(tmp_path):
    terms = "Some photos; CC BY-NC-SA 4.0."
    dataset = write_dataset(tmp_path / "set", {"train": [drawn_frame(0)]}, synthetic=False, terms=terms)
    assert terms in publish(dataset, "lab/set", license="cc-by-nc-sa-4.0", dry_run=True).card
    for folder in (dataset, model_folder(tmp_path / "model", data=[{"use": "training", "terms": terms}])):
        with pytest.raises(TomatoforgeError, match=r"--license cc-by-nc-sa-4\.0"):
            publish(folder, "lab/set", license="mit")


def test_a_model_goes_up_without_local_paths_and_comes_back_by_its_id(tmp_path):
    folder = model_folder(
        tmp_path / "model", training={"data": [str(tmp_path / "renders"), r"C:\Users\me\photos"]}
    )
    save_text(folder / "checkpoint.pt", "large")
    publish(folder, "lab/model")
    fetched = contents(resolve_folder("lab/model", "model"))
    assert set(fetched) == {"tomatoforge.json", "README.md", "weights.safetensors"}
    assert json.loads(fetched["tomatoforge.json"])["training"] == {"data": ["renders", "photos"]}
    assert b"--model lab/model" in fetched["README.md"]


def test_a_sam_3_derivative_keeps_its_licence_and_takes_a_copy_of_it(tmp_path):
    folder = model_folder(tmp_path, "license: other\nlicense_name: sam-license")
    with pytest.raises(TomatoforgeError, match="LICENSE"):
        publish(folder, "lab/model")
    save_text(folder / "LICENSE", "The terms")
    with pytest.raises(TomatoforgeError, match="must keep its licence"):
        publish(folder, "lab/model", license="mit")
    assert "LICENSE" in publish(folder, "lab/model", public=True, dry_run=True).files


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"files": ["../outside.txt"]}, "leads outside"),
        ({"header": f"note: {TOKEN}"}, "holds an access token"),
        ({"header": "note: see /home/me/runs"}, "holds a local path"),
        ({"weights": "adapter", "base": "/models/sam3"}, "nobody else could load it"),
    ],
)
def test_private_things_stop_the_upload(hub, tmp_path, options, message):
    save_text(tmp_path / "outside.txt", "private")
    with pytest.raises(TomatoforgeError, match=message) as error:
        publish(model_folder(tmp_path / "model", **options), "lab/model")
    assert not hub.requests and TOKEN not in str(error.value)


def test_missing_tokens_repositories_and_folders_are_one_line_each(hub, stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    with pytest.raises(TomatoforgeError, match="runs/typo does not exist"):
        open_dataset("runs/typo")
    assert not hub.requests
    with pytest.raises(TomatoforgeError, match=r"^lab/none is not a folder here.*404.*login`$"):
        open_dataset("lab/none")
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(TomatoforgeError, match="hf auth login"):
        publish(stored, "lab/set")
