"""One spelling for the models to learn: simplified, half-width, lower-case, with every offset unchanged."""

import unicodedata
from functools import cache

import numpy as np
import numpy.typing as npt

BMP = 0x10000


def code_points(text: str) -> npt.NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def from_code_points(codes: npt.NDArray[np.uint32]) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


@cache
def fold_table() -> dict[int, int]:
    """Each code point that folds to another."""
    import opencc  # the fast model stores this table, so that cutting never pays for the import

    han = [chr(code) for code in range(0x3400, 0xA000)]
    regional = [char for char in han if not char.encode("gb2312", "ignore")]  # Taiwan's 么 is the mainland's 幺
    table = {ord("著"): ord("着"), ord("妳"): ord("你")}
    for variant, chars in (("hk2s", regional), ("tw2s", regional), ("t2s", han)):
        converted = opencc.OpenCC(variant).convert("\n".join(chars)).split("\n")
        table |= {ord(old): ord(new) for old, new in zip(chars, converted, strict=True) if old != new and len(new) == 1}
    for code in (*range(0x530), 0x3000, *range(0xF900, 0xFB00), *range(0xFF01, 0xFF5F)):
        plain = (unicodedata.normalize("NFKC", chr(code)) if code >= 0x3000 else chr(code)).lower()
        if len(plain) == 1 and plain != chr(code):
            table[code] = ord(plain)
    return {old: table.get(new, new) for old, new in table.items() if new < BMP}


def fold(text: str) -> str:
    return text.translate(fold_table())
