"""Writes [[1, 2, 3], [4, 5, 6]] in each form of .npy file, into a folder."""

import itertools
import struct
import sys
from pathlib import Path

for version, order, fortran in itertools.product((1, 2, 3), "<>", (False, True)):
    header = repr({"descr": f"{order}f4", "fortran_order": fortran, "shape": (2, 3)})
    length = struct.pack("<H" if version == 1 else "<I", len(header) + 1)
    values = (1, 4, 2, 5, 3, 6) if fortran else (1, 2, 3, 4, 5, 6)
    name = f"v{version} {'big' if order == '>' else 'little'} {fortran} é.npy"
    (Path(sys.argv[1]) / name).write_bytes(
        b"\x93NUMPY"
        + bytes([version, 0])
        + length
        + f"{header}\n".encode()
        + struct.pack(f"{order}6f", *values)
    )
