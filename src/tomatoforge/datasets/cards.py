"""Hugging Face cards, edited so that a user's own additions survive."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from tomatoforge.core.errors import TomatoforgeError

CARD = "README.md"


@dataclass(frozen=True)
class Card:
    header: dict[str, Any]
    body: str

    @classmethod
    def read(cls, path: Path) -> "Card":
        """An empty card where there is no file."""
        try:
            text = path.read_text("utf-8-sig") if path.exists() else ""
            parts = re.fullmatch(r"---\n(.*?)\n---\n(.*)", text, re.DOTALL)
            return cls(dict(yaml.safe_load(parts[1]) or {}), parts[2]) if parts else cls({}, text)
        except (yaml.YAMLError, ValueError, TypeError):
            raise TomatoforgeError(
                f"{path} must be UTF-8 with a valid YAML header; mend or delete it"
            ) from None

    @property
    def text(self) -> str:
        return f"---\n{yaml.safe_dump(self.header, sort_keys=False, allow_unicode=True)}---\n{self.body}"

    def with_section(self, name: str, text: str) -> "Card":
        """The card with `text` in place of our section `name`, or after the rest if it has none."""
        start = f"<!-- {name}: tomatoforge rewrites this part; add your own text outside it -->"
        end = f"<!-- end of {name} -->"
        before, _, rest = self.body.partition(start)
        _, closed, after = rest.partition(end)
        after = after if closed else rest
        return Card(self.header, f"{before.rstrip()}\n\n{start}\n\n{text.strip()}\n\n{end}{after.rstrip()}\n")
