"""A model's card, as the Hugging Face Hub shows it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import yaml

from tomatoforge.segmentation.record import ModelRecord

SAM_LICENSE_URL = "https://github.com/facebookresearch/sam3/blob/main/LICENSE"


def model_card(record: ModelRecord) -> str:
    local_base = record.base is not None and Path(record.base).is_absolute()
    header: dict[str, Any] = {"pipeline_tag": "image-segmentation", "tags": ["tomatoforge", "agriculture"]}
    if record.base and not local_base:
        relation = "finetune" if record.alpha is None else "merge"
        header["base_model"] = record.base
        header["base_model_relation"] = "adapter" if record.weights == "adapter" else relation
    if record.family == "sam3":
        header["library_name"] = "peft" if record.weights == "adapter" else "transformers"
        header |= {"license": "other", "license_name": "sam-license", "license_link": SAM_LICENSE_URL}
    if record.scores:
        results = [_result(dataset, scores) for dataset, scores in record.scores.items()]
        header["model-index"] = [{"name": f"tomatoforge-{record.family}", "results": results}]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tomatoforge.segmentation"),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        trim_blocks=True,
    )
    body = environment.get_template("card.md").render(
        record=record,
        base=Path(record.base).name if record.base and local_base else record.base,
        license_url=SAM_LICENSE_URL,
    )
    return f"---\n{yaml.safe_dump(header, sort_keys=False, allow_unicode=True)}---\n\n{body}\n"


def _result(dataset: str, scores: Mapping[str, float]) -> dict[str, Any]:
    return {
        "task": {"type": "image-segmentation"},
        "dataset": {"name": dataset, "type": "custom"},
        "metrics": [{"type": "iou", "name": f"{name} IoU", "value": iou} for name, iou in scores.items()],
    }
