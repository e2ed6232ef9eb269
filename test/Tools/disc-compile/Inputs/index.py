"""Prints one list of an index.json, an item to a line. Arguments: DIR KEY."""

import json
import pathlib
import sys

folder = pathlib.Path(sys.argv[1])
for item in json.loads((folder / "index.json").read_text())[sys.argv[2]]:
    for name in item.get("files", [item.get("file")]):
        assert (folder / name).is_file(), name
    print(" ".join(f"{key}={value!r}" for key, value in sorted(item.items())))
