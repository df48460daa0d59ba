"""Gives each <PLACEHOLDER> of one fixture its value: invented, or derived by a case's `values`."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, cast

from brainsweep.cases import functions
from brainsweep.cases.functions import MAX_TEXT, Value, show
from brainsweep.cases.values import KINDS, Inventor
from brainsweep.errors import FixtureError

PLACEHOLDER = re.compile(r"<([A-Z][A-Z0-9_]*\*?)>")
_SLOT = re.compile(r"\{\{(RUN|REP|TEST_ID)\}\}|" + PLACEHOLDER.pattern)
_CLOSING_TAG = re.compile(r"</(\w+)>")
_MAX_STEPS = 200_000
_MAX_NUMBER = 10**18

_OPERATORS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def placeholders_in(text: str) -> set[str]:
    """<WORD> and <ANIMAL_A> count; markup such as <BR>, or a tag that the text closes, does not."""
    names = {name for name in PLACEHOLDER.findall(text) if name in KINDS or "_" in name}
    return names.difference(_CLOSING_TAG.findall(text))


class Filler:
    """Within one fixture a name keeps its value, except that <KIND_*> is new at each use."""

    def __init__(
        self, inventor: Inventor, expressions: Mapping[str, str], context: Mapping[str, str]
    ) -> None:
        for name in expressions:
            if not PLACEHOLDER.fullmatch(f"<{name}>"):
                raise FixtureError(f"values.{name}: write the name in capitals, digits and _")
        self._inventor = inventor
        self._expressions = expressions
        self._context = context
        self._known: dict[str, Value] = {}
        self._open: list[str] = []
        self._steps = 0
        self._written = 0

    def fill(self, text: str) -> str:
        """One pass: inserted text is not read again."""
        names = placeholders_in(text)

        def filled(found: re.Match[str]) -> str:
            if found[1]:
                return self._context[found[1]]
            if found[2] in names or found[2] in self._expressions:
                return self._counted(show(self._value(found[2])))
            return found[0]

        return _SLOT.sub(filled, text)

    def _counted(self, text: str) -> str:
        self._written += len(text)
        if self._written > MAX_TEXT:
            raise FixtureError(f"the placeholders come to more than {MAX_TEXT:,} characters")
        return text

    def _value(self, name: str) -> Value:
        if name in self._known:
            return self._known[name]
        kind = KINDS.get(name.partition("_")[0])
        if name in self._expressions:
            self._known[name] = self._derive(name)
        elif kind is None:
            close = get_close_matches(name.partition("_")[0], [*self._expressions, *KINDS], 1)
            hint = f" (did you mean {close[0]}?)" if close else ""
            raise FixtureError(
                f"unknown placeholder <{name}>{hint}: define it under `values`, "
                f"or start its name with one of {', '.join(KINDS)}"
            )
        elif name.endswith("*"):
            return self._inventor.invent(kind, f"{name}{self._step()}")
        else:
            self._known[name] = self._inventor.invent(kind, name)
        return self._known[name]

    def _derive(self, name: str) -> Value:
        if name in self._open:
            raise FixtureError(f"values: {' needs '.join([*self._open, name])}, in a circle")
        self._open.append(name)
        try:
            return cast(Value, self._evaluate(_parse(self._expressions[name])))
        except SyntaxError as error:
            hint = "write names without < and >, and text in quotes"
            raise FixtureError(f"values.{name}: {error.msg}; {hint}") from None
        except (RecursionError, MemoryError):
            raise FixtureError(f"values.{name}: nested too deeply") from None
        except (TypeError, ValueError, ArithmeticError, IndexError) as error:
            raise FixtureError(f"values.{name}: {error}") from None
        finally:
            self._open.pop()

    def _step(self) -> int:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise FixtureError(f"the values take more than {_MAX_STEPS:,} steps to work out")
        return self._steps

    def _evaluate(self, node: ast.expr) -> Any:
        self._step()
        match node:
            case ast.Constant(str(text)):
                return self.fill(self._counted(text))
            case ast.Constant(int(number)) if number <= _MAX_NUMBER:
                return number
            case ast.Name(name):
                return self._value(name)
            case ast.UnaryOp(ast.USub(), operand):
                return -self._evaluate(operand)
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
                type(sign) in _OPERATORS
            ):
                return _apply(type(sign), self._evaluate(left), self._evaluate(right))
            case ast.IfExp(test, body, otherwise):
                return self._evaluate(body if self._evaluate(test) else otherwise)
            case ast.Subscript(items, index):
                return self._evaluate(items)[self._evaluate(index)]
            case ast.List(items):
                return self._flat(items)
            case ast.Call(ast.Name("repeat"), [count, item], []):
                return [v for _ in range(self._evaluate(count)) for v in self._flat([item])]
            case ast.Call(ast.Name("number"), [low, high], []):
                numbers = range(self._evaluate(low), self._evaluate(high) + 1)
                if not numbers:
                    raise ValueError("number(low, high) needs low to be no more than high")
                kind = (len(numbers), numbers.__getitem__)
                return self._inventor.invent(kind, f"{self._open[-1]}/{self._steps}")
            case ast.Call(ast.Name(name), arguments, []):
                return functions.call(name, self._flat(arguments), self._inventor)
        raise ValueError(f"`{ast.unparse(node)}` is not allowed here")

    def _flat(self, nodes: list[ast.expr]) -> list[Any]:
        flat: list[Any] = []
        for node in nodes:
            value = self._evaluate(node)
            flat += value if isinstance(value, list) else [value]
        self._steps += len(flat)
        return flat


@lru_cache(maxsize=4096)
def _parse(expression: str) -> ast.expr:
    # The brackets let an expression run over several lines.
    return ast.parse(f"({expression}\n)", mode="eval").body


def _apply(sign: type[ast.AST], left: Any, right: Any) -> Any:
    if isinstance(left, date) and isinstance(right, int):
        right = timedelta(right)
    if issubclass(sign, ast.operator) and not isinstance(left, int | date):
        raise TypeError("arithmetic needs numbers or dates; join text as '<WORD_A> <WORD_B>'")
    if sign is ast.Mult and not isinstance(right, int):
        raise TypeError("only numbers can be multiplied")
    result = _OPERATORS[sign](left, right)
    if isinstance(result, int) and abs(result) > _MAX_NUMBER:
        raise ValueError("the result is too large")
    return result.days if isinstance(result, timedelta) else result
