"""Validated settings, read from a preset or a YAML file and changed by `key=value` overrides."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Generic, Self, TypeVar

import pydantic
import yaml

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.yaml_text import parse_yaml

if TYPE_CHECKING:
    from numpy.random import Generator

FOR_EDITING = "for editing"  # the serialisation context in which a field may be brief
_UNION_MEMBER = re.compile(r"^constrained-|\]$")  # pydantic puts these among the keys
# In place of pydantic's messages that speak of Python's types.
_PLAIN_FAULTS = {
    "tuple_type": "must be a list, as in [a, b]",
    "model_type": "must hold settings as 'key: value' lines",
    "dict_type": "must hold 'key: value' lines",
}


class Settings(pydantic.BaseModel):
    """Base of all settings. The docstring under a field is its comment in `tomatoforge config`."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, validate_default=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown setting '{key}'{suggestion(str(key), list(cls.model_fields))}")
        return values


def suggestion(word: str, choices: Sequence[str]) -> str:
    """The end of a message about an unknown `word`: the nearest choice, or all of them."""
    nearest = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else f"; choose from {', '.join(choices)}"


def span(lowest: float, highest: float) -> pydantic.GetPydanticSchema:
    """Annotates `tuple[float, float]` as a [low, high] range within limits; one number fixes the value."""

    def check(value: Any, as_pair: pydantic.ValidatorFunctionWrapHandler) -> tuple[float, float]:
        with suppress(pydantic.ValidationError):
            low, high = as_pair((value, value) if isinstance(value, int | float | str) else value)
            if lowest <= low <= high <= highest:
                return low, high
        raise ValueError(f"must be a number or [low, high], from {lowest:g} to {highest:g}")

    return pydantic.GetPydanticSchema(
        lambda pair, handler: handler(Annotated[pair, pydantic.WrapValidator(check)])
    )


def draw_ranges(settings: Settings, random: "Generator") -> dict[str, float]:
    """One value from each field of settings that hold ranges alone."""
    return {name: random.uniform(*limits) for name, limits in settings}


class Weights(Settings):
    """Base of settings whose fields say how often each is chosen, relative to the others."""

    @pydantic.model_validator(mode="after")
    def _has_a_choice(self) -> Self:
        if not any(weight for _, weight in self):
            raise ValueError("at least one weight must be above 0")
        return self

    def draw(self, random: "Generator", without: str | None = None) -> str:
        weights = {name: weight for name, weight in self if name != without}
        total = sum(weights.values())
        return str(random.choice(list(weights), p=[weight / total for weight in weights.values()]))


Range = tuple[float, float]
S = TypeVar("S", bound=Settings)
Overrides = Mapping[str, Any] | Sequence[str]


@dataclass(frozen=True)
class Presets(Generic[S]):
    """A settings model with the folder of its presets. A YAML file may start from one with `extends`."""

    model: type[S]
    folder: Path
    default: str

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.yaml"))

    def load(self, config: S | str | Path | None = None, overrides: Overrides = ()) -> S:
        """Resolve a preset's name, a YAML file or ready settings. Overrides have dotted keys."""
        if isinstance(config, Settings):
            values = config.model_dump()
        else:
            values = self._read(self.default if config is None else config)
        pairs = overrides.items() if isinstance(overrides, Mapping) else map(_parse_override, overrides)
        for key, value in pairs:
            for part in reversed(key.split(".")):
                value = {part: value}
            values = merged(values, value)
        return validate(self.model, values)

    def _read(self, config: str | Path) -> dict[str, Any]:
        path = self.folder / f"{config}.yaml" if config in self.names() else Path(config)
        if not path.is_file():
            raise TomatoforgeError(
                f"'{config}' is neither a file nor a preset{suggestion(str(config), self.names())}"
            )
        values = parse_yaml(path.read_bytes(), str(path))
        if values is None:
            return {}
        if not isinstance(values, dict):
            raise TomatoforgeError(f"{path} must hold settings as 'key: value' lines")
        if "extends" not in values:
            return values
        base = values.pop("extends") or ""
        if base not in self.names():
            raise TomatoforgeError(
                f"{path} extends the unknown '{base}'{suggestion(str(base), self.names())}"
            )
        return merged(self._read(base), values)


def validate(model: type[S], values: Any) -> S:
    """Build settings, with every fault named on one line."""
    try:
        return model.model_validate(values)
    except pydantic.ValidationError as error:
        raise TomatoforgeError("; ".join(dict.fromkeys(map(_described, error.errors())))) from None


def _described(fault: Mapping[str, Any]) -> str:
    message = _PLAIN_FAULTS.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    keys = (key for key in map(str, fault["loc"]) if not _UNION_MEMBER.search(key))
    return ": ".join(filter(None, (".".join(keys), message)))


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, mapping by mapping."""
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if nested else value
    return result


def differences(old: Any, new: Any, key: str = "") -> Iterator[str]:
    """Describe each setting that differs between two JSON-like values."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for name in {**old, **new}:
            yield from differences(old.get(name), new.get(name), f"{key}.{name}" if key else name)
    elif _are_sections(old) and _are_sections(new) and len(old) == len(new):
        yield from differences(dict(enumerate(old)), dict(enumerate(new)), key)
    elif old != new:
        yield f"{key} was {old} and is now {new}"


def _are_sections(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, Mapping) for item in value)


def refuse_changes(folder: Path, old: Any, new: Any) -> None:
    """Keep a run from adding to a folder that other settings began."""
    if changes := list(differences(old, new)):
        listed = "; ".join(change[:200] for change in changes[:8]) + ("; and more" if changes[8:] else "")
        raise TomatoforgeError(
            f"{folder} was made with other settings: {listed}. Use those, or give a new folder"
        )


def commented_yaml(settings: Settings, indent: str = "") -> str:
    """Settings as YAML that loads back to the same, each with its description."""
    plain, lines = settings.model_dump(mode="json", context=FOR_EDITING), []
    for name, field in type(settings).model_fields.items():
        lines += [f"{indent}# {line}".rstrip() for line in (field.description or "").splitlines()]
        value = getattr(settings, name)
        if isinstance(value, Settings):
            lines += [f"{indent}{name}:", commented_yaml(value, indent + "  ")]
        else:
            flow = None if isinstance(plain[name], list | dict) else False
            text = yaml.safe_dump(
                {name: plain[name]}, default_flow_style=flow, sort_keys=False, allow_unicode=True, width=100
            )
            lines += [indent + line for line in text.splitlines()]
    return "\n".join(lines)


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise TomatoforgeError(f"--set needs key=value, not '{text}'")
    return key.strip(), parse_yaml(value, f"--set {key}")
