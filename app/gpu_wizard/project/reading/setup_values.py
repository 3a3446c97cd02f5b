"""Works out the arguments of setup() from a script's syntax, as far as they are plain to see."""

import ast
import posixpath
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

_LONGEST = 2_000  # so that `a = a + a`, repeated, fills no memory
_STEPS = 200_000


@dataclass(frozen=True)
class ListFile:
    """Stands for whatever the script makes of a requirements file's lines."""

    path: str


Item: TypeAlias = str | ListFile
Value: TypeAlias = "Item | list[Item] | dict[str, Value] | None"


def called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def as_items(value: Value) -> list[Item]:
    if isinstance(value, list):
        return value
    return [value] if isinstance(value, str | ListFile) else []


class Values:
    """Scopes are not told apart, which is wrong for few scripts, and keeps this short."""

    def __init__(self, module: ast.Module) -> None:
        self.arguments: dict[str, Value] = {}
        self._names: dict[str, Value] = {}
        self._returns: dict[str, Value] = {}
        self._function = ""
        self._steps = 0
        self._run(module.body, is_certain=True)

    def _run(self, statements: list[ast.stmt], is_certain: bool) -> None:
        for statement in statements:
            match statement:
                case ast.Assign(targets, value):
                    for target in targets:
                        self._bind(target, self.of(value), is_certain)
                case ast.AnnAssign(target=target, value=ast.expr() as value):
                    self._bind(target, self.of(value), is_certain)
                case ast.AugAssign(target, ast.Add(), value):
                    self._append(target, self.of(value), is_certain)
                case ast.Expr(ast.Call(ast.Attribute(target, "append" | "extend"), [value])):
                    self._append(target, self.of(value), is_certain)
                case ast.Expr(value):
                    self.of(value)
                case ast.Return(ast.expr() as value):
                    earlier = self._returns.get(self._function)
                    self._returns[self._function] = self.of(value) or earlier
                case ast.If(test, body, otherwise):
                    is_main = any(getattr(node, "id", "") == "__name__" for node in ast.walk(test))
                    self._run(body, is_certain and is_main)
                    self._run(otherwise, False)
                case ast.With(opened, body):
                    for item in opened:
                        self._bind(item.optional_vars, self.of(item.context_expr), True)
                    self._run(body, is_certain)
                case ast.For(target, source, body):
                    lines = self.of(source)
                    self._bind(target, lines if isinstance(lines, ListFile) else None, True)
                    self._run(body, False)
                case ast.Try(body, _handlers, otherwise, final):
                    self._run([*body, *otherwise, *final], is_certain)
                case ast.FunctionDef():
                    self._define(statement)

    def _define(self, function: ast.FunctionDef) -> None:
        outer, self._function = self._function, function.name
        parameters = function.args
        last_first = zip(reversed(parameters.args), reversed(parameters.defaults), strict=False)
        for parameter, default in last_first:
            self._names[parameter.arg] = self.of(default)
        self._run(function.body, is_certain=True)
        if not self._returns.get(function.name):  # a parser too winding to follow names its file
            defaults = [_file_among([self.of(default)]) for default in parameters.defaults]
            self._returns[function.name] = next(filter(None, defaults), None)
        self._function = outer

    def _bind(self, target: ast.expr | None, value: Value, is_certain: bool) -> None:
        """What happens only on some systems fills a gap, and replaces nothing."""
        match target:
            case ast.Name(name) if is_certain or not self._names.get(name):
                self._names[name] = value
            case ast.Subscript(owner, key):
                mapping, word = self.of(owner), self.of(key)
                if isinstance(mapping, dict) and isinstance(word, str):
                    mapping[word] = value if is_certain else mapping.get(word) or value
            case ast.Tuple([first, *_others]) if isinstance(value, ListFile):
                self._bind(first, value, is_certain)

    def _append(self, target: ast.expr, value: Value, is_certain: bool) -> None:
        if is_certain or isinstance(value, ListFile):
            self._bind(target, _sum(self.of(target), value), True)

    def of(self, node: ast.expr) -> Value:
        self._steps += 1
        if self._steps > _STEPS:
            return None
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Name(name):
                return self._names.get(name)
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                items = (item for part in parts for item in as_items(self.of(part)))
                return list(islice(items, _LONGEST))
            case ast.Starred(inner) | ast.FormattedValue(inner) | ast.IfExp(orelse=inner):
                return self.of(inner)
            case ast.Dict(keys, values):
                pairs = (
                    (key and self.of(key), self.of(value))
                    for key, value in zip(keys, values, strict=True)
                )
                return {key: value for key, value in pairs if isinstance(key, str)}
            case ast.BinOp(left, ast.Add(), right):
                return _sum(self.of(left), self.of(right))
            case ast.BinOp(left, ast.Div(), right):
                return _path([self.of(left), self.of(right)])
            case ast.JoinedStr(parts):
                words = [self.of(part) for part in parts]
                known = [word for word in words if isinstance(word, str)]
                return "".join(known)[:_LONGEST] if len(known) == len(words) else None
            case ast.Subscript(owner, key):
                whole, word = self.of(owner), self.of(key)
                if isinstance(whole, dict) and isinstance(word, str):
                    return whole.get(word)
                return whole if isinstance(whole, ListFile) else None
            case ast.Attribute(owner):
                return file if isinstance(file := self.of(owner), ListFile) else None
            case ast.ListComp(element, [loop]) | ast.GeneratorExp(element, [loop]):
                source = self.of(loop.iter)
                is_same = isinstance(element, ast.Name) or "strip" in ast.dump(element)
                return source if is_same or isinstance(source, ListFile) else None
            case ast.Call():
                return self._call(node)
        return None

    def _call(self, call: ast.Call) -> Value:
        name, given = called_name(call), [self.of(argument) for argument in call.args]
        owner = self.of(call.func.value) if isinstance(call.func, ast.Attribute) else None
        named: dict[str, Value] = {}
        for keyword in call.keywords:
            value = self.of(keyword.value)
            if keyword.arg:
                named[keyword.arg] = value
            elif isinstance(value, dict):
                named |= value
        if name == "setup":
            self.arguments = named | {key: old for key, old in self.arguments.items() if old}
        elif name == "dict":
            return named
        elif name == "update" and isinstance(owner, dict):
            owner.update(given[0] if given and isinstance(given[0], dict) else named)
        elif name in ("join", "joinpath", "Path", "with_name", "abspath", "realpath"):
            return _path([owner, *given])
        elif file := _file_among([_path(given), owner, *given, *named.values()]):
            return file
        elif name in ("list", "tuple", "sorted", "set", "str") and given:
            return given[0]
        elif isinstance(owner, str) and name in ("split", "splitlines", "strip"):
            return owner if name == "strip" else [*owner.splitlines()[:_LONGEST]]
        return self._returns.get(name)


def _sum(left: Value, right: Value) -> Value:
    if isinstance(left, str) and isinstance(right, str):
        return (left + right)[:_LONGEST]
    if left is None and isinstance(right, str):  # a folder that cannot be known, and a name
        return right.lstrip("/") if right.endswith(".txt") else None
    if isinstance(left, str):
        return None
    return (as_items(left) + as_items(right))[:_LONGEST]


def _path(parts: list[Value]) -> Value:
    """Parts that are not known are nearly always the script's own folder."""
    known = [part for part in parts if isinstance(part, str) and part]
    return posixpath.join(*known)[:_LONGEST] if known else None


def _file_among(values: list[Value]) -> ListFile | None:
    for value in values:
        if isinstance(value, ListFile):
            return value
        if isinstance(value, str) and value.endswith((".txt", ".in", ".pip")):
            return ListFile(value)
    return None
