"""A dataset or model by its folder or its Hub id."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from tomatoforge.core.errors import TomatoforgeError

Kind = Literal["dataset", "model"]
HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def is_hub_id(name: str | Path) -> bool:
    """Whether `name` is text of the form OWNER/NAME that is not a path here, nor a slip in one."""
    return isinstance(name, str) and bool(HUB_ID.fullmatch(name)) and not Path(name).parent.exists()


def resolve_folder(name: str | Path, kind: Kind) -> Path:
    """`name` if it exists here; otherwise the Hub's copy of OWNER/NAME, fetched into the Hub's cache.

    `hf://OWNER/NAME` means the Hub even where a local folder is called OWNER.
    """
    repo_id = str(name).removeprefix("hf://")
    if repo_id == str(name) and not is_hub_id(name):
        if not Path(name).exists():
            raise TomatoforgeError(f"the {kind} {name} does not exist")
        return Path(name)
    from huggingface_hub import snapshot_download

    with hub_errors(f"{repo_id} is not a folder here, and it cannot be fetched as a {kind} from the Hub"):
        return Path(snapshot_download(repo_id, repo_type=kind))


@contextmanager
def hub_errors(failure: str) -> Iterator[None]:
    """Turn the Hub client's errors into one line that starts with `failure`."""
    from huggingface_hub import errors

    try:
        yield
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        cure = "; check the name, and your access after `hf auth login`" if status in (401, 403, 404) else ""
        reason = " ".join((error.server_message or "").split())
        raise TomatoforgeError(f"{failure}: HTTP {status} {reason}".strip() + cure) from None
    except (errors.HTTPError, OSError, RuntimeError, ValueError) as error:
        raise TomatoforgeError(f"{failure}: {' '.join(str(error).split())}") from None
