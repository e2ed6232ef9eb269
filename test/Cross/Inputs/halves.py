"""Writes halves.mlir's inputs and expected results as .npy files."""

import struct


def save(name, descr, code, values):
    header = (
        f"{{'descr': '<{descr}', 'fortran_order': False, 'shape': ({len(values)},), }}"
    )
    header = (header.ljust(117) + "\n").encode()
    with open(name, "wb") as file:
        file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header)
        file.write(struct.pack(f"<{len(values)}{code}", *values))


def to_bits(value):
    try:
        return struct.unpack("<H", struct.pack("<e", value))[0]
    except OverflowError:
        return 0xFC00 if value < 0 else 0x7C00


# Each half that is no NaN; each tie between two; and what is just off a tie.
finite = list(struct.unpack("<31744e", struct.pack("<31744H", *range(0x7C00))))
halves = [*finite, float("inf"), *(-x for x in finite)]
ties = [(a + b) / 2 for a, b in zip(finite, [*finite[1:], 65536.0], strict=True)]
doubles = [t * s for t in ties for s in (1, -1, 1 + 2**-40, 1 - 2**-40)] + [1e300]
save("halves.npy", "f2", "e", halves)
save("doubles.npy", "f8", "d", doubles)
save("wide.npy", "f4", "f", halves)
save("narrow.npy", "f2", "H", [to_bits(x) for x in doubles])
