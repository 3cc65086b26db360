"""Which edits change a module's fingerprint."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import surfrbf
from surfrbf.compute.fingerprint import Sources
from surfrbf.compute.imports import imported_names

MAIN = "toy.mesh.extract.main"
FILES = {
    "__init__.py": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from toy.unrelated import X\n",
    "unrelated.py": "",
    "mesh/__init__.py": "",
    "mesh/extract/__init__.py": "from .sibling import X\n",
    "mesh/extract/sibling.py": "",
    "mesh/extract/near.py": "from toy.space.tree import X\n",
    "mesh/cases.py": "from toy.space.tree import X\n",
    "mesh/cycle.py": "from toy.mesh.extract.main import Y\nfrom toy.space.tree import X\n",
    "space/__init__.py": "",
    "space/frame.py": "",
    "space/tree.py": "X = 1\n",
    "exporting/__init__.py": "from ..space.tree import X\n",
    "shadowing/__init__.py": "from ..space.tree import X as value\n",
    "shadowing/value.py": "",
    "namespace/inner.py": "from toy.space.tree import X\n",
}
IMPORTS_OF_TREE = [
    "from toy.space.tree import X",
    "from toy.space.tree import *",
    "from toy.space import tree",
    "from toy.space import frame as f, tree as t",
    "from toy.space import (\n    frame,  # One (of two).\n    tree,\n)",
    "from toy.space import(frame,  # \\\n tree)",
    "from toy.space \\\n    import frame, \\\n    tree",
    "from toy.space import \\\r\n    tree\r\n",
    "from toy.space import *",
    "from toy import space",
    "from toy . space . tree import X",
    "import toy.space.tree",
    "import os, toy.space.tree as tree",
    "import toy.space as space",
    "import toy.space.frame\nX = toy.space.tree.X",
    "from . import near",
    "from .near import X",
    "from.import near",
    "from .. import cases",
    "from ...space.tree import X",
    "def f():\n    from toy.space.tree import X",
    "try: import toy.space.tree\nexcept ImportError: pass",
    "x = 1; from toy.space import tree",
    "# from here import (\nfrom toy.space import tree",
    "\ufefffrom toy.space import tree",
    "from toy.mesh.cycle import X",
    "from toy.exporting import X",
    "from toy.shadowing import value",
    "import toy.shadowing.value\nX = toy.shadowing.value.real",
    "from toy.namespace import inner",
]


@pytest.fixture
def changed_by(write_toy):
    """changed_by(source, edited) says whether editing a file changes the fingerprint of a module with this source."""

    def changed(source, edited):
        folder = write_toy(FILES | {"mesh/extract/main.py": source})
        before = Sources(folder).fingerprint(MAIN)
        write_toy({edited: (folder / edited).read_text() + "\nZ = 2\n"})
        return Sources(folder).fingerprint(MAIN) != before

    return changed


@pytest.mark.parametrize("source", IMPORTS_OF_TREE)
def test_every_form_of_import_counts_and_no_more(changed_by, source):
    compile(source.encode(), "main.py", "exec")
    assert changed_by(source, "space/tree.py")
    assert changed_by(source, "space/__init__.py")
    assert not changed_by(source, "unrelated.py")
    assert not changed_by(source, "mesh/extract/sibling.py")


def test_the_module_itself_counts(changed_by):
    assert changed_by("", "mesh/extract/main.py")


def test_the_top_package_reaches_everything(changed_by):
    assert changed_by("import toy", "space/tree.py")


def test_a_cycle_gives_the_same_from_either_end(write_toy):
    folder = write_toy({"a.py": "import toy.b", "b.py": "import toy.a"})
    sources = Sources(folder)
    sources.fingerprint("toy.a")
    assert sources.fingerprint("toy.b") == Sources(folder).fingerprint("toy.b") is not None


def test_the_leftover_folder_of_a_package_does_not_hide_a_module(write_toy):
    folder = write_toy({"a.py": "import toy.b", "a/__pycache__/old.pyc": "", "b.py": ""})
    assert Sources(folder).dependencies("toy.a") == {"toy.a", "toy.b"}


@pytest.mark.parametrize("name", ["", "other.a", "toy.missing"])
def test_none_without_a_source(write_toy, name):
    assert Sources(write_toy({"a.py": ""})).fingerprint(name) is None


def test_the_search_finds_all_that_the_parser_does_in_surfrbf():
    root = Path(surfrbf.__file__).parent
    for path in root.rglob("*.py"):
        source, package = path.read_text(), ".".join(path.parent.relative_to(root.parent).parts)
        if "compute.jit" not in source:
            continue
        parsed = set()
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), package)
                parsed |= {f"{origin}.{alias.name}".removesuffix(".*") for alias in node.names}
            elif isinstance(node, ast.Import):
                parsed |= {alias.name for alias in node.names}
        found = {".".join(names) for names in imported_names(source, package)}
        assert {name for name in parsed if name.startswith("surfrbf")} <= found, path


def test_the_compiler_layer_does_not_depend_on_the_rest():
    """Every kernel depends on it, so any edit would recompile them all."""
    found = Sources(Path(surfrbf.__file__).parent).dependencies("surfrbf.compute.lanes")
    assert {name.split(".")[1] for name in found} <= {"compute", "core", "errors"}
