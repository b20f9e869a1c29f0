# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps users' text, such as a file's name, from being taken for anything else."""
import re
import unicodedata
from pathlib import Path

FORMULA_START = re.compile(r"\s*[-=+@]")
NUMBER = re.compile(r"[-+]?\d+(\.\d*)?")
PLAIN_CELL = re.compile(r"[\w./+-]*")


def printable(text: str) -> str:
    """Spells out control characters, and the bytes of a name that are not UTF-8."""
    return "".join(
        letter
        if letter.isprintable() or unicodedata.category(letter) == "Zs"
        else letter.encode("unicode_escape").decode().replace("\\udc", "\\x")
        for letter in text
    )


def path_text(path: Path) -> str:
    """The same path, in a form that a spreadsheet cannot take for a formula."""
    text = printable(str(path))
    return f"./{text}" if FORMULA_START.match(text) else text


def csv_cell(text: str) -> str:
    text = printable(text)
    if FORMULA_START.match(text) and not NUMBER.fullmatch(text):
        text = "'" + text
    # The csv module would not quote a semicolon, at which many spreadsheets split a line.
    return text if PLAIN_CELL.fullmatch(text) else '"' + text.replace('"', '""') + '"'
