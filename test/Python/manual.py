"""Runs the examples of docs/custom-ops.md, whose frameworks are in two environments."""

import doctest
import re
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "custom-ops.md"


def check_section(title):
    """The examples above the first heading come first."""
    introduction, *sections = PAGE.read_text().split("\n## ")
    (section,) = (text for text in sections if text.startswith(title + "\n"))
    # A blank line for each fence ends the expected output.
    text = re.sub(r"(?m)^```.*$", "", introduction + section)
    text = text.replace('"docs/', f'"{PAGE.parent}/')
    test = doctest.DocTestParser().get_doctest(text, {}, title, str(PAGE), 0)
    failed, tried = doctest.DocTestRunner().run(test)
    assert failed == 0 and tried > 6
