"""Prints the functions of one device, without the names that other devices affect.

usage: code_of.py DEVICE FILE
"""

import re
import sys
from pathlib import Path

device, file = sys.argv[1:]
text = Path(file).read_text()
types = dict(re.findall(r"memref.global .* (@\w+) : (\S+)", text))
functions = re.findall(r"^  func.func .*?^  }$", text, re.DOTALL | re.MULTILINE)
own = [code for code in functions if f'#disc_ral.device<"{device}"' in code]
assert own
for code in own:
    code = re.sub(r"@constant_\d+", lambda name: types[name[0]], code)
    print(re.sub(rf'_{device}\b|, disc_ral.original = "\w+"', "", code))
