"""The rules of the package's layout that the import contracts cannot express."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "jpdebug"
TABLES = {"controllers/registry.py", "forms/table.py"}
SLOW_IMPORTS = {
    ("api.py", "jpdebug.tui.app"),  # Textual
    ("api.py", "jpdebug.tui.screens.picker"),
    ("tui/actions/editor.py", "jpdebug.tui.widgets.editor"),  # Textual's text area
    ("tui/screens/start.py", "jpdebug.tui.screens.playground"),
    ("text/parsed.py", "jpdebug.text.yaml_reader"),  # PyYAML
    ("report/text.py", "jpdebug.view.contrast"),  # the trees, which only a controller's report draws
}


def own_imports(nodes):
    return [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("jpdebug")]


def inside_functions(tree):
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    return own_imports(node for function in functions for node in ast.walk(function))


def sources():
    return {path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def test_only_tables_and_slow_imports_are_inside_functions():
    found = {(name, node.module) for name, tree in sources().items() for node in inside_functions(tree)}
    assert {(name, module) for name, module in found if name not in TABLES} == SLOW_IMPORTS


def test_no_import_inside_a_function_hides_a_circle():
    graph = {}
    for name, tree in sources().items():
        nodes = [*own_imports(tree.body), *inside_functions(tree)]
        members = {f"{node.module}.{alias.name}" for node in nodes for alias in node.names}
        graph["jpdebug." + name.removesuffix(".py").replace("/", ".")] = members | {node.module for node in nodes}
    order = list(TopologicalSorter(graph).static_order())  # A circle raises CycleError.
    assert order.index("jpdebug.model.values") < order.index("jpdebug.api")
