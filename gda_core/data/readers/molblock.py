"""A MOL block that RDKit refuses, set again in its columns if its meaning is beyond doubt."""

import re

from gda_core.errors import BadData

_COORDINATE = r"\s*(-?\d*[.,]\d{4}(?=-|\d+[.,])|-?\d*[.,]\d+(?:[eE][+-]?\d+)?|-?\d+(?=\s))"
_ATOM = re.compile(rf"{_COORDINATE * 3}\s*([A-Za-z]{{1,3}}|\*)((?:\s*-?\d+)*+)\s*")
_NUMBERS = re.compile(r"[\d\s]+")
_PROPERTY = re.compile(r"\s*M\s+(CHG|ISO|RAD)((?:\s+-?\d+)+)\s*")
_HARMLESS = re.compile(r"\s*M\s+(END|S[A-Z]{2}|Z[A-Z]{2}|REG|MRV)\b.*|\s*V\s+\d.*", re.IGNORECASE)
"""Lines that RDKit's molecule does not depend on."""


def retyped(block: str, first_line: int) -> str:
    """The same atoms and bonds, or `BadData` with the line that leaves them in doubt."""
    lines = block.split("\n")
    body = [(at, text) for at, text in enumerate(lines, first_line) if text.strip()]
    body = [(at, text) for at, text in body if at >= first_line + 3]
    if not body:
        raise BadData(f"Line {first_line}: the record ends before its counts line.")
    if "V3000" in body[0][1].upper():
        kept = [re.sub(r"^\s*M\s+V30", "M  V30", text) for _, text in body if "V30 " in text]
        return "\n".join([*lines[:3], "  0  0  0     0  0            999 V3000", *kept, "M  END\n"])
    (line, text), *body = body
    if not (counts := _fields(text, 2)):
        raise _fault(line, text, "the numbers of atoms and bonds")
    atoms, bonds = counts[:2]
    if len(body) < atoms + bonds:
        raise BadData(f"Line {line} announces {atoms} atoms and {bonds} bonds, but fewer follow.")
    chiral = counts[4] if counts[4:] else 0
    return "\n".join(
        [
            *lines[:3],
            f"{atoms:3}{bonds:3}  0  0{chiral:3}  0  0  0  0  0999 V2000",
            *(_atom(*numbered) for numbered in body[:atoms]),
            *(_bond(*numbered, atoms) for numbered in body[atoms : atoms + bonds]),
            *filter(None, (_property(*numbered) for numbered in body[atoms + bonds :])),
            "M  END\n",
        ]
    )


def has_loose_property(block: str) -> bool:
    """Whether a charge or the like is out of its columns, where RDKit drops it in silence."""
    lines = re.findall(r"(?m)^[ \t]*M\s+(?:CHG|ISO|RAD).*", block)
    return not all(re.fullmatch(r"M  \w{3}[ \d]{2}\d( [ \d-]{2}\d)+\s*", line) for line in lines)


def _fields(text: str, least: int) -> list[int]:
    """The whole numbers that start a line. From 100 up, the first two run together."""
    words = match[0].split() if (match := _NUMBERS.match(text)) else []
    if words and len(words[0]) > 3:
        words[:1] = words[0][:-3], words[0][-3:]
    return [int(word[:9]) for word in words[:5]] if len(words) >= least else []


def _atom(line: int, text: str) -> str:
    if not (match := _ATOM.fullmatch(text)):
        raise _fault(line, text, "an atom, with three coordinates and an element")
    place = "".join(f"{float(match[at].replace(',', '.')):10.4f}" for at in (1, 2, 3))
    mass, *rest = [*re.findall(r"-?\d+", match[5]), *["0"] * 12][:12]
    return f"{place} {match[4].capitalize():3}{mass:>2}{''.join(f'{n:>3}' for n in rest)}"


def _bond(line: int, text: str, atoms: int) -> str:
    fields = _fields(text, 3) if _NUMBERS.fullmatch(text) else []
    if not fields or not all(1 <= end <= atoms for end in fields[:2]):
        raise _fault(line, text, f"a bond, with two atoms from 1 to {atoms} and its order")
    return "".join(f"{field:3}" for field in [*fields, 0][:4])


def _property(line: int, text: str) -> str:
    if _HARMLESS.fullmatch(text):
        return ""
    match = _PROPERTY.fullmatch(text)
    count, *pairs = match[2].split() if match else [""]
    if not match or count != str(len(pairs) // 2) or len(pairs) % 2:
        raise _fault(line, text, "M  END, or a whole list of charges, isotopes or radicals")
    return f"M  {match[1]}{count:>3}{''.join(f'{value:>4}' for value in pairs)}"


def _fault(line: int, text: str, expected: str) -> BadData:
    return BadData(f"Line {line} ({text.strip()[:40]!r}) should be {expected}.")
