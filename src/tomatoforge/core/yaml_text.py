"""YAML as people type it, without the rules that silently give another value."""

import re
from typing import Any

import yaml

from tomatoforge.core.errors import TomatoforgeError


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """PyYAML keeps the last of two equal keys, which would drop a whole section."""
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_number(self, node: yaml.ScalarNode) -> Any:
        """YAML 1.1 takes a bearing of 045 for octal, and the hour 0:15 or 9:30 for a number in base 60."""
        if ":" in node.value:
            return node.value
        if re.fullmatch(r"[-+]?\d+", node.value):
            return int(node.value)
        return yaml.SafeLoader.yaml_constructors[node.tag](self, node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_number)
# No setting is a date, but a folder may be named after one.
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def parse_yaml(text: str | bytes, source: str) -> Any:
    """`source` names the text in errors."""
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = " ".join(filter(None, (error.context, error.problem)))
        cure = "; use spaces, not tabs" if r"'\t'" in problem else ""
        raise TomatoforgeError(f"{source}{line}: {problem}{cure}") from None
    except yaml.reader.ReaderError:
        raise TomatoforgeError(f"{source} is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:  # a value that does not fit its !!tag
        raise TomatoforgeError(f"{source}: {error}") from None
