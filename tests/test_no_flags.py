"""A caller in Python is never told to add a flag or to run a command."""

import ast
import re
from pathlib import Path

from cbr.cli import cli

ROOT = Path(__file__).parents[1]
FOR_THE_COMMAND_LINE = ("cbr/cli/", "cbr/present/", "bcl/options.py")
ADVICE = re.compile(rf"(?<![\w-])(--[a-z]|cbr ({'|'.join(cli.list_commands(None))})\b)")


def flags(node):
    """Yield the strings that name a flag or a command, other than docstrings and those that
    `either` keeps for the command line."""
    if isinstance(node, ast.Constant) and ADVICE.search(str(node.value)):
        yield node
    skipped = []
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "either":
        skipped = [*node.args[1:], *(k for k in node.keywords if k.arg == "command_line")]
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        skipped = [node.value]
    for child in ast.iter_child_nodes(node):
        if child not in skipped:
            yield from flags(child)


def test_the_search_finds_flags_and_commands():
    source = "f'Add --by {x}'; g('see `cbr init`', either('--a', '--b'), option('c'), 'a--b')"
    assert [n.value for n in flags(ast.parse(source))] == ["Add --by ", "see `cbr init`", "--a"]


def test_the_library_names_no_flag():
    found = [
        f"{name}:{node.lineno}: {node.value[:60]}"
        for package in ("bcl", "cbr", "solvers")
        for path in (ROOT / package).rglob("*.py")
        if not (name := path.relative_to(ROOT).as_posix()).startswith(FOR_THE_COMMAND_LINE)
        for node in flags(ast.parse(path.read_text(encoding="utf-8")))
    ]
    assert not found, "\n".join(found)
