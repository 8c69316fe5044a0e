"""Checkpoints and folders are often named after a rounded score, which is no measurement."""

import re

_NUMBER = r"(?:-?\d++(?:\.\d++)?+(?:e-?\d++)?+|nan|inf)"
_REST_OF_NAME = re.compile(
    rf"""{_NUMBER} (?: [-_,+] [\w@-]{{0,60}}+ = {_NUMBER} | [-_]++ [^\W_]++ )*+
        (?: \.[a-z][a-z\d]{{0,11}}\b(?![=:]\ ?[-\d]) (?<!\.e) | (?P<folder>/) )""",
    re.VERBOSE,
)
_IN_A_PATH = re.compile(r"""(?<![^\s"'(\[])(?:\.{0,2}|~|\w+:/)/[^\s"':]*\Z""")
_IN_A_FOLDER = re.compile(r"""/[^\s"':]*\Z""")
_FILE = re.compile(r"(?:[^\s=\d][^\s=]*)?(?![^\s\"'])")
_REACH = 300


def is_in_file_name(line: str, name_start: int, value_start: int) -> bool:
    start = max(name_start - _REACH, 0)
    if name_start and line[name_start - 1] != " " and _IN_A_PATH.search(line, start, name_start):
        return True
    if not (rest := _REST_OF_NAME.match(line, value_start, value_start + _REACH)):
        return False
    if not rest["folder"]:
        return True
    return bool(_IN_A_FOLDER.search(line, start, name_start) and _FILE.match(line, rest.end()))
