"""Writes a framework's section of docs/ops.md."""

import re
import textwrap
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/ops.md"


def write_section(title: str, *paragraphs: str) -> None:
    """A paragraph that starts with "|" is a table, and is not wrapped."""
    text = "".join(
        "\n" + (each if each.startswith("|") else textwrap.fill(each, 116)) + "\n"
        for each in paragraphs
    )
    section = re.compile(rf"^## {title}\n.*?(?=\n## |\Z)", re.MULTILINE | re.DOTALL)
    page, count = section.subn(lambda _: f"## {title}\n{text}", PAGE.read_text())
    assert count == 1, f"{PAGE} has no section '{title}'"
    PAGE.write_text(page)
