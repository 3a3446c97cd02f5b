"""setup.py, read as syntax and never run."""

import ast
import re
import warnings
from dataclasses import dataclass, field

from gpu_wizard.base import _
from gpu_wizard.model.project import Compiles
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.files import Files
from gpu_wizard.project.reading.setup_values import Value, Values, called_name

_TOOLS = {"Cython": "cython", "numpy": "numpy", "pybind11": "pybind11"}
_COMPILING = {"cythonize", "add_extension", "CppExtension", "Pybind11Extension", "RustExtension"}
_COMPILED_ARGUMENTS = {"ext_modules", "cffi_modules", "rust_extensions"}
_BUILD_FAILURE = re.compile(r"Compiler?Error|PlatformError|Build(Ext)?Fail|ext_errors")
_BUILDING = re.compile(r"build_extensions?|run|\w*setup\w*")
_PYTHON_2 = (
    (r"(?m)(^|:)([ \t]*)(?:print|exec)[ \t]+[^(\s=].*", r"\1\2pass"),
    (r"(?m)^([ \t]*except [^,:\n(]+|[ \t]*except \([^)\n]*\)), *(\w+):", r"\1 as \2:"),
    (r"(?m)^([ \t]*raise \w+),.*", r"\1"),
    (r"(?<=[ (,=])0([0-7]{3})\b", r"0o\1"),
)


@dataclass
class SetupScript:
    text: str = ""
    arguments: dict[str, Value] = field(default_factory=dict)
    is_for_setuptools: bool = False  # some scripts of this name only download data
    tools: list[str] = field(default_factory=list)
    compiles: Compiles = "nothing"
    extensions: list[str] = field(default_factory=list)


def read_setup_script(files: Files, name: str) -> SetupScript:
    text = files.code(name)
    script = SetupScript(text, is_for_setuptools=bool(re.search(r"setup\s{0,9}\(", text)))
    try:
        module = _parse(text)
        values = Values(module)
        nodes = list(ast.walk(module))
        script.arguments = values.arguments
        script.compiles = _compiles(nodes)
        script.extensions = _extensions(nodes, values)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        files.note(str(files.unreadable(name, error)))
        if "ext_modules" in text:
            script.compiles = "gpu" if "CUDAExtension" in text else "c"
    imported = re.findall(r"(?m)^[ \t]*+(?:import|from) +(\w+)", text)
    script.tools = [tool for module_name, tool in _TOOLS.items() if module_name in imported]
    return script


def _parse(text: str) -> ast.Module:
    if len(text) > limits.SETUP_BYTES:
        raise ValueError(_("it is too long"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about escapes such as "\d"
        try:
            return ast.parse(text)
        except SyntaxError:
            for old, new in _PYTHON_2:
                text = re.sub(old, new, text)
            return ast.parse(text.expandtabs())


def _compiles(nodes: list[ast.AST]) -> Compiles:
    used = {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    extensions = [call for call in calls if called_name(call).endswith("Extension")]
    is_given = any(
        keyword.arg in _COMPILED_ARGUMENTS and getattr(keyword.value, "elts", True)
        for call in calls
        for keyword in call.keywords
    )
    if "CUDAExtension" in used:
        return "gpu"
    if not (extensions or is_given or used & _COMPILING):
        return "nothing"
    words = (node.value for node in nodes if isinstance(node, ast.Constant))
    # A bare ".cu" only teaches the compiler a suffix.
    if any(isinstance(word, str) and word.endswith(".cu") and word != ".cu" for word in words):
        return "gpu"
    is_optional = bool(extensions) and all(map(_is_optional, extensions))
    return "nothing" if is_optional or any(map(_survives_failure, nodes)) else "c"


def _is_optional(extension: ast.Call) -> bool:
    return any(
        keyword.arg == "optional" and getattr(keyword.value, "value", True) is not False
        for keyword in extension.keywords
    )


def _survives_failure(node: ast.AST) -> bool:
    """Whether this is a `try` round the build that carries on without a compiler."""
    if not isinstance(node, ast.Try):
        return False
    forgives = any(
        handler.type
        and _BUILD_FAILURE.search(ast.dump(handler.type))
        and not isinstance(handler.body[-1], ast.Raise)
        and "exit" not in ast.dump(handler.body[-1])
        for handler in node.handlers
    )
    inside = (part for statement in node.body for part in ast.walk(statement))
    calls = (part for part in inside if isinstance(part, ast.Call))
    return forgives and any(_BUILDING.fullmatch(called_name(call)) for call in calls)


def _extensions(nodes: list[ast.AST], values: Values) -> list[str]:
    names = []
    for call in nodes:
        if isinstance(call, ast.Call) and re.search("(?i)(extension|_ext)$", called_name(call)):
            named = {keyword.arg: keyword.value for keyword in call.keywords}
            given = [named.get("module"), named.get("name") or next(iter(call.args), None)]
            parts = [values.of(part) for part in given if part]
            name = ".".join(part if isinstance(part, str) else "?" for part in parts)
            if name.isascii() and all(map(str.isidentifier, name.split("."))):
                names.append(name)
    return list(dict.fromkeys(names))
