"""YAML as plain JSON data, with line numbers for errors."""

from __future__ import annotations

from math import isfinite

import yaml

_NODES_MAX = 100_000
_DEPTH_MAX = 32
_EXPANDED_CHARS_MAX = 4 * 1024 * 1024
_NUMBER_CHARS_MAX = 64
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}


class YamlError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line = line
        self.problem = problem


def parse_yaml_mapping(text: str) -> list[tuple[str, object, int]]:
    """Give each top-level key with its value and line. Dates stay text; no key may repeat."""
    try:
        loader = yaml.SafeLoader(text)
        root = loader.get_single_node()
    except yaml.MarkedYAMLError as error:
        # For an unclosed bracket or quote, where it opened is the line to correct.
        unclosed = error.context_mark if "block" not in (error.context or "block") else None
        mark = unclosed or error.problem_mark
        raise YamlError(mark.line + 1 if mark else 1, error.problem or "not YAML") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise YamlError(line, "it holds a control character") from None
    except (RecursionError, ValueError, OverflowError):
        raise YamlError(1, "it is nested too deeply, or holds a bad escape") from None
    if root is None:
        return []
    if not isinstance(root, yaml.MappingNode):
        raise YamlError(root.start_mark.line + 1, "expected lines of the form `key: value`")
    return _Converter(loader).convert_pairs(root, 0)


class _Converter:
    """Aliases are expanded under a budget, so that a small file cannot grow without bound."""

    def __init__(self, loader: yaml.SafeLoader) -> None:
        self._loader = loader
        self._nodes_left = _NODES_MAX
        self._chars_left = _EXPANDED_CHARS_MAX

    def convert_pairs(self, node: yaml.MappingNode, depth: int) -> list[tuple[str, object, int]]:
        rows, seen = [], set()
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise YamlError(line, "a key must be plain text")
            if key.value in seen:
                raise YamlError(line, f"{key.value} is given twice")
            seen.add(key.value)
            self._chars_left -= len(key.value)
            rows.append((_join_pairs(key.value), self._convert(value, depth + 1), line))
        return rows

    def _convert(self, node: yaml.Node, depth: int) -> object:
        self._nodes_left -= 1
        self._chars_left -= len(node.value)
        if min(self._nodes_left, self._chars_left) < 0 or depth > _DEPTH_MAX:
            raise YamlError(node.start_mark.line + 1, "it is too large or nested too deeply")
        if isinstance(node, yaml.MappingNode):
            return {key: value for key, value, _ in self.convert_pairs(node, depth)}
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, depth + 1) for item in node.value]
        if node.tag not in _PLAIN_TAGS or len(node.value) > _NUMBER_CHARS_MAX:
            return _join_pairs(node.value)
        try:
            value = self._loader.construct_object(node)
        except (ValueError, KeyError, IndexError, yaml.YAMLError):
            return node.value
        return node.value if isinstance(value, float) and not isfinite(value) else value


def _join_pairs(text: str) -> str:
    """JSON tools escape an emoji as two surrogates, which PyYAML leaves apart."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
