"""`publish`: a dataset or a model to the Hub."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.progress import progress
from tomatoforge.datasets.cards import CARD
from tomatoforge.datasets.hub.contents import Files, folder_contents, refuse_private_text
from tomatoforge.datasets.hub.credits import with_credits
from tomatoforge.datasets.hub.fetching import HUB_ID, Kind, hub_errors

FILES_PER_COMMIT = 50


@dataclass(frozen=True)
class Publication:
    kind: Kind
    files: dict[str, int]  # bytes by name
    card: str
    public: bool
    url: str | None  # None after a dry run


def publish(
    folder: str | Path,
    repo_id: str,
    *,
    public: bool = False,
    license: str | None = None,
    authors: Sequence[str] = (),
    citation: str | None = None,
    dry_run: bool = False,
) -> Publication:
    """Upload a folder's own files with its card. Running it again sends only what the Hub lacks.

    The token is the one from `hf auth login` or HF_TOKEN. The folder is not changed, and a dry run
    uses no network.
    """
    if not HUB_ID.fullmatch(repo_id):
        raise TomatoforgeError(f"'{repo_id}' is not a Hub id of the form OWNER/NAME")
    contents = folder_contents(Path(folder), repo_id)
    card = with_credits(contents.card, authors, citation, license, contents.terms)
    if public and "license" not in card.header:
        raise TomatoforgeError("--public needs a licence, such as --license cc-by-4.0")
    files = contents.files | {CARD: card.text.encode()}  # last, so that it never describes what is not there
    refuse_private_text(files)
    url = None
    if not dry_run:
        with hub_errors(f"{repo_id} is not published yet, and the same command will resume"):
            url = _upload(repo_id, contents.kind, files, public)
    sizes = {
        name: file.stat().st_size if isinstance(file, Path) else len(file) for name, file in files.items()
    }
    return Publication(contents.kind, sizes, card.text, public, url)


def _upload(repo_id: str, kind: Kind, files: Files, public: bool) -> str:
    from huggingface_hub import CommitOperationAdd, HfApi, get_token

    if get_token() is None:
        raise TomatoforgeError("publishing needs a Hugging Face token: run `hf auth login`, or set HF_TOKEN")
    hub = HfApi()
    url = hub.create_repo(repo_id, repo_type=kind, private=True, exist_ok=True)
    private = hub.repo_info(repo_id, repo_type=kind).private
    if not private and not public:
        raise TomatoforgeError(
            f"{repo_id} exists and is public; give --public to update it, or choose another id"
        )
    for name in hub.list_repo_files(repo_id, repo_type=kind):
        if name not in files and (fnmatch(name, "data/*/*.parquet") or name.endswith(".safetensors")):
            raise TomatoforgeError(
                f"{repo_id} holds {name}, which would be mixed with these files; choose another id"
            )
    names = list(files)
    with progress("Publishing", len(names)) as advance:
        for start in range(0, len(names), FILES_PER_COMMIT):
            batch = [
                CommitOperationAdd(name, files[name]) for name in names[start : start + FILES_PER_COMMIT]
            ]
            message = f"Upload files {start + 1} to {start + len(batch)} of {len(names)}"
            hub.create_commit(repo_id, batch, repo_type=kind, commit_message=message)
            advance(len(batch))
    if public and private:
        hub.update_repo_settings(repo_id, repo_type=kind, private=False)
    return str(url)
