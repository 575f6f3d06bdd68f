"""The editor's API, as `unreal-stub` describes it. The file is never imported, and does not parse whole."""

import ast
import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution


@dataclass(frozen=True)
class Described:
    base: str | None
    methods: dict  # of ast.FunctionDef
    properties: dict  # name: (type, writable)
    members: frozenset  # of an enum


@cache
def _sources():
    text = distribution("unreal-stub").locate_file("unreal/unreal.py").read_text(encoding="utf-8")
    classes = {re.match(r"\w+", body)[0]: "class " + body for body in text.split("\nclass ")[1:]}
    return classes, text


def has_class(name):
    return name in _sources()[0]


@cache
def describe(name):
    node = ast.parse(_sources()[0][name]).body[0]
    listed = re.findall(r"- ``(\w+)`` \((.*?)\):  \[(Read-Write|Read-Only)\]", ast.get_docstring(node) or "")
    return Described(
        base=next((base.id for base in node.bases if isinstance(base, ast.Name)), None),
        methods={item.name: item for item in reversed(node.body) if isinstance(item, ast.FunctionDef)},
        properties={prop: (kind, access == "Read-Write") for prop, kind, access in listed},
        members=frozenset(item.target.id for item in node.body if isinstance(item, ast.AnnAssign)),
    )


@cache
def lineage(name):
    return (name, *lineage(describe(name).base)) if name and has_class(name) else ()


def method(kind, name):
    found = [describe(owner).methods[name] for owner in lineage(kind) if name in describe(owner).methods]
    if not found:
        raise AttributeError(f"the stub's {kind} has no {name}")
    return found[0]


@cache
def function(name):
    if not (found := re.search(rf"\ndef {name}\(.*", _sources()[1])):
        raise AttributeError(f"the stub has no {name}")
    return ast.parse(found[0] + " ...").body[0]


def editor_property(kind, name):
    if name not in describe(kind).properties:
        raise AttributeError(f"the stub's {kind} has no editor property {name}")
    return describe(kind).properties[name]


def bind(definition, arguments, keywords):
    """Each argument given, by its parameter's name, with the annotation that it must fit."""
    parameters = [p for p in definition.args.args if p.arg not in ("self", "cls")]
    names = [p.arg for p in parameters]
    given = dict(zip(names, arguments, strict=False)) | keywords
    required = names[: len(names) - len(definition.args.defaults)]
    if len(given) != len(arguments) + len(keywords) or not set(required) <= set(given) <= set(names):
        raise TypeError(f"{definition.name} takes {names}")
    return {p.arg: (given[p.arg], ast.unparse(p.annotation)) for p in parameters if p.arg in given}
