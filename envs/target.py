"""The state that a circuit is built to reach. Qubit 0 is the most significant bit."""

import re
from pathlib import Path

import numpy as np

from .amplitudes import MOST_QUBITS, TOO_LARGE, evaluate, has_unknown_words
from .errors import InputError, did_you_mean
from .text_files import read_text_file

USUAL_TARGET = "bell"
_NAME = re.compile(r"bell|ghz(?:[-_ ]?(\d{1,9}))?")
LARGEST_FILE = 100_000
_LEGEND = (
    "Use bell, ghz, ghz4, amplitudes such as 1, 0, 0, -1, kets such as |01> + |10>, or a file."
)


def names_a_file(text: str) -> bool:
    text = text.strip().lower()
    if text.endswith((".txt", ".csv", ".npy")):
        return True
    return not (_NAME.fullmatch(text) or re.search(r"[|,;\n]", text)) and has_unknown_words(text)


def read_target(text: str) -> np.ndarray:
    """The 2^n amplitudes, normalised, that `text` names, spells out, or keeps in a file."""
    try:
        return _normalised(_from_file(text.strip()) if names_a_file(text) else _from_text(text))
    except ValueError as error:
        raise InputError(
            f"{str(error).rstrip('.')}. {_LEGEND}".replace("?.", "?"), "env.target"
        ) from None


def stored_target(text: str) -> str:
    """A name or the amplitudes themselves, so that a run needs no file."""
    text = text.strip() or USUAL_TARGET
    amplitudes = read_target(text)
    if _NAME.fullmatch(text.lower()):
        return text.lower()
    return ", ".join(_written(amplitude, 12) for amplitude in amplitudes)


def ghz(qubits: int) -> np.ndarray:
    """(|0…0⟩ + |1…1⟩)/√2."""
    amplitudes = np.zeros(2**qubits, complex)
    amplitudes[[0, -1]] = 0.5**0.5
    return amplitudes


def as_kets(amplitudes: np.ndarray) -> str:
    """Up to a common factor, which makes the largest amplitude 1."""
    qubits, terms = len(amplitudes).bit_length() - 1, []
    for index, share in enumerate(amplitudes / amplitudes[abs(amplitudes).round(6).argmax()]):
        if (factor := _written(share, 2)) != "0":
            factor = f"({factor})" if re.search(r".[+-]", factor) else factor
            terms.append(re.sub(r"^(-?)1(i?)$", r"\1\2", factor) + f"|{index:0{qubits}b}⟩")
    return " + ".join(terms).replace("+ -", "- ")


def _written(value: complex, decimals: int) -> str:
    real, imaginary = (f"{round(part, decimals):z.12g}" for part in (value.real, value.imag))
    if imaginary == "0":
        return real
    return f"{imaginary}i" if real == "0" else f"{real}+{imaginary}i".replace("+-", "-")


def _from_text(text: str) -> np.ndarray:
    text = re.sub(r"#.*", "", text).strip().lower()
    if name := _NAME.fullmatch(text):
        qubits = 2 if text == "bell" else int(name[1] or 3)
        if not 2 <= qubits <= MOST_QUBITS:
            raise ValueError(TOO_LARGE if qubits > 2 else "a GHZ state has 2 qubits or more")
        return ghz(qubits)
    if "|" in text:
        return evaluate(text)
    is_list = re.fullmatch(r"\[.*\]|\([^()]*,.*\)", text, re.DOTALL)
    text = (text[1:-1] if is_list else text).strip().rstrip(",;")
    # A table, such as one of real and imaginary parts, must not be taken for a longer list.
    separator = r"[,;]?\s*\n\s*" if "\n" in text else r"[,;]" if re.search("[,;]", text) else r"\s+"
    return np.concatenate([evaluate(piece) for piece in re.split(separator, text)])


def _from_file(name: str) -> np.ndarray:
    try:
        path = Path(name).expanduser()
        if not path.is_file():
            raise ValueError(
                f"there is no state or file '{name}'.{did_you_mean(name, ('bell', 'ghz'))}"
            )
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError(f"'{name}' is too large: {TOO_LARGE}")
    except (OSError, RuntimeError) as error:
        raise ValueError(f"cannot read '{name}' ({error})") from None
    if path.suffix.lower() != ".npy":
        return _from_text(read_text_file(path, LARGEST_FILE))
    try:
        array = np.load(path, allow_pickle=False).astype(complex)
    except (OSError, ValueError, EOFError, TypeError, AttributeError, MemoryError):
        raise ValueError(f"cannot read '{name}' as a NumPy array of numbers") from None
    if array.squeeze().ndim > 1:
        raise ValueError(f"'{name}' holds an array of shape {array.shape}, which is no vector")
    return array.ravel()


def _normalised(amplitudes: np.ndarray) -> np.ndarray:
    count = len(amplitudes)
    if count > 2**MOST_QUBITS:
        raise ValueError(f"it has {count:,} amplitudes, and {TOO_LARGE}")
    if count < 2 or count.bit_count() != 1:
        raise ValueError(f"a state has 2, 4, 8 or another power of two of amplitudes, not {count}")
    if not np.isfinite(amplitudes).all():
        raise ValueError("an amplitude is not finite")
    if not amplitudes.any():
        raise ValueError("all its amplitudes are zero")
    # Stored amplitudes must come back digit for digit.
    if abs(amplitudes).max() <= 1 and abs(np.linalg.norm(amplitudes) - 1) < 1e-10:
        return amplitudes
    parts = amplitudes.view(float)
    amplitudes = (parts / abs(parts).max()).view(complex)
    return amplitudes / np.linalg.norm(amplitudes)
