"""Finds what a source file imports, many times faster than parsing it.

The search also takes in comments and strings that read like imports, so it may find too much, but never too little.
"""

import re

_GAP = r"(?:[ \t\f]|\\\n)"
_NAMES = r"(?:[\w.,* \t\f]+|\\\n)*+"
_ENCLOSED_NAMES = r"\((?:[\w,\s\\]+|#.*)*+"
# Each pattern starts with a literal, which is fast to search for. It consumes no more than that, so that a false match
# cannot hide a true one.
_FROM = re.compile(rf"from\b(?=((?:[\w.]|{_GAP})+?)\bimport\b{_GAP}*({_ENCLOSED_NAMES}|{_NAMES}))")
_IMPORT = re.compile(rf"import\b(?=({_NAMES}))")
_FILLER = re.compile(r"#.*|\bas[\s\\]+\w+|[\s\\(]+")


def imported_names(source: str, package: str) -> set[tuple[str, ...]]:
    """What a module of `package` takes from its top-level package: each a module's name, then a chain of attributes.

    `from a.b import c` gives ("a.b", "c"), whether c is a module or not, and `from a.b import *` gives ("a.b",).
    """
    top = package.partition(".")[0]
    found: set[tuple[str, ...]] = set()
    for origin, names in _FROM.findall(source):
        origin = _absolute(_FILLER.sub("", origin), package)
        if origin.partition(".")[0] == top:
            found |= {(origin,) if name == "*" else (origin, name) for name in _split(names)}
    plain = [name for names in _IMPORT.findall(source) if top in names for name in _split(names)]
    if plain := [name for name in plain if name.partition(".")[0] == top]:
        # `import a.b` binds `a`, through which the module can reach a.c as well.
        found |= {tuple(name.split(".")) for name in (*plain, *re.findall(rf"\b{top}(?:\.\w+)+", source))}
    return found


def _split(names: str) -> list[str]:
    return [name for name in _FILLER.sub("", names).split(",") if name]


def _absolute(origin: str, package: str) -> str:
    name = origin.lstrip(".")
    dots = len(origin) - len(name)
    return f"{package.rsplit('.', dots - 1)[0]}.{name}".rstrip(".") if dots else name
