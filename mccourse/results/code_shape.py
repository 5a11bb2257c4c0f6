"""What is left of some code without its names, comments, layout and idle lines."""

import ast
import hashlib
from functools import lru_cache
from itertools import count
from typing import NamedTuple


class Shape(NamedTuple):
    digest: str
    nodes: int


@lru_cache(maxsize=1000)
def shape_of(source: str) -> Shape:
    """The shape of a function with its helpers.

    >>> shape_of("def f(xs):\\n    t = sum(xs)\\n    return t") == shape_of(
    ...     "def f(v: list):\\n    'Adds.'\\n    print(v)\\n    total = sum(v)  # easy\\n    return total")
    True
    """
    try:
        tree = ast.parse(source)
        _Bare(tree).visit(tree)
        text = ast.dump(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Shape(source, 0)
    nodes = sum(isinstance(node, ast.stmt | ast.expr | ast.operator | ast.cmpop) for node in ast.walk(tree))
    return Shape(hashlib.sha256(text.encode(errors="replace")).hexdigest(), nodes)


class _Bare(ast.NodeTransformer):
    """Numbers the names that the code itself binds, in the order in which they first appear in each function."""

    def __init__(self, tree: ast.AST) -> None:
        nodes = list(ast.walk(tree))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        self._read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        self._bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        self._bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        self._bound |= {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        self._numbers: dict[str, str] = {}
        self._next = count()

    def _numbered(self, name: str) -> str:
        if name in self._bound and name not in self._numbers:
            self._numbers[name] = f"_{next(self._next)}"
        return self._numbers.get(name, name)

    def visit(self, node: ast.AST) -> ast.AST | None:
        match node:
            case ast.Pass() | ast.Import() | ast.ImportFrom() | ast.Assert():
                return None
            case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
                return None
            case ast.Assign([ast.Name(name)]) if name not in self._read:
                return None
            case ast.AnnAssign(target, _, ast.expr() as value):
                return self.visit(ast.Assign([target], value))
            case ast.Assign([ast.Name(name) as target], ast.BinOp(ast.Name(left), operator, value)) if (
                name == left
            ):
                return self.visit(ast.AugAssign(target, operator, value))
            case ast.Constant(int(number)) if not isinstance(number, bool) and abs(number) < 2**53:
                return ast.Constant(float(number))
            case ast.Name(name):
                return ast.Name(self._numbered(name), ast.Load())
            case ast.arg(name):
                return ast.arg(self._numbered(name))
            case ast.FunctionDef():
                node.name, node.returns = self._numbered(node.name), None
                outside = dict(self._numbers)
                self.generic_visit(node)
                self._numbers = outside
                return node
            case ast.ClassDef():
                node.name = self._numbered(node.name)
        return self.generic_visit(node)
