"""Amplitudes and kets as people type them, such as 0.5+0.5i or (|01> - i|10>)/sqrt(2).

Every value is a complex vector: a number has one entry, and a ket of n qubits has 2^n. So one
product, Kronecker's, serves numbers and kets alike.
"""

import ast
import re

import numpy as np

MOST_QUBITS = 6
TOO_LARGE = f"a target may have at most {MOST_QUBITS} qubits"
_CONSTANTS = {"i": 1j, "j": 1j, "pi": np.pi, "inf": np.inf, "nan": np.nan}
_FUNCTIONS = {"sqrt": np.sqrt, "exp": np.exp, "cos": np.cos, "sin": np.sin}
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_TOKEN = re.compile(rf"\|[01]+>|{_NUMBER}|[a-z]+|\*\*|\S")
_SPELLINGS = str.maketrans({"−": "-", "⟩": ">", "〉": ">", "·": "*", "^": "**", "π": " pi "})


def has_unknown_words(text: str) -> bool:
    words = filter(str.isalpha, _TOKEN.findall(text.lower().translate(_SPELLINGS)))
    return any(word not in _CONSTANTS | _FUNCTIONS for word in words)


def evaluate(text: str) -> np.ndarray:
    """Raises ValueError, with the cause."""
    try:
        with np.errstate(all="ignore"):
            return _value(ast.parse(_as_python(text), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"cannot read {text.strip()[:40]!r} as an amplitude or as kets") from None


def _as_python(text: str) -> str:
    """A ket becomes a string, and a product gets its missing sign."""
    text = re.sub(rf"√\s*({_NUMBER})", r"√(\1)", text.lower()).replace("√", " sqrt")
    words, follows_value = [], False
    for token in _TOKEN.findall(text.translate(_SPELLINGS)):
        is_ket, is_number = token.endswith(">") and len(token) > 1, re.fullmatch(_NUMBER, token)
        if not (is_ket or is_number or token.isalpha() or token in "()+-/**"):
            raise SyntaxError
        if follows_value and (is_ket or token.isalpha() or token == "("):
            words.append("*")
        words.append(repr(token[1:-1]) if is_ket else repr(float(token)) if is_number else token)
        follows_value = bool(is_ket or is_number or token in _CONSTANTS or token == ")")
    return " ".join(words)


def _value(node: ast.expr) -> np.ndarray:
    match node:
        case ast.Constant(str(bits)):
            if len(bits) > MOST_QUBITS:
                raise ValueError(TOO_LARGE)
            return np.eye(1, 2 ** len(bits), int(bits, 2), complex)[0]
        case ast.Constant(float(number)):
            return np.array([number], complex)
        case ast.Name(name) if name in _CONSTANTS:
            return np.array([_CONSTANTS[name]], complex)
        case ast.Call(ast.Name(name), [inner]) if name in _FUNCTIONS:
            return _FUNCTIONS[name](_number(inner))
        case ast.UnaryOp(ast.UAdd() | ast.USub() as sign, inner):
            return 0 - _value(inner) if isinstance(sign, ast.USub) else _value(inner)
        case ast.BinOp(left, ast.Div(), right):
            return _value(left) / _number(right)
        case ast.BinOp(left, ast.Pow(), right):
            return _number(left) ** _number(right)
        case ast.BinOp(left, ast.Mult(), right):
            if len(product := np.kron(_value(left), _value(right))) > 2**MOST_QUBITS:
                raise ValueError(TOO_LARGE)
            return product
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            first, second = _value(left), _value(right)
            if len(first) != len(second):
                raise ValueError("its terms differ in their number of qubits")
            return first - second if isinstance(sign, ast.Sub) else first + second
    raise SyntaxError


def _number(node: ast.expr) -> np.ndarray:
    if len(value := _value(node)) != 1:
        raise SyntaxError
    return value
