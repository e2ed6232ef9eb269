"""Programs on tensors that grow in one respect. Each `main` returns one i32."""

from .scaled_programs import Program


def main(rows: int, lines: list[str], last: str) -> str:
    """Row `i` of %x0 is all `i`, and the result is from the last row of `last`."""
    tensor = f"tensor<{rows}x8xi32>"
    body = "\n".join(lines)
    return f"""\
func.func @main() -> i32 {{
  %x0 = tensor.generate {{
  ^bb0(%i: index, %j: index):
    %value = arith.index_cast %i : index to i32
    tensor.yield %value : i32
  }} : {tensor}
{body}
  %row = arith.constant {rows - 1} : index
  %c0 = arith.constant 0 : index
  %result = tensor.extract {last}[%row, %c0] : {tensor}
  return %result : i32
}}
"""


def insertions(count: int) -> Program:
    """An unrolled `x[i + 1] = x[i] + 2`."""
    whole, row = f"tensor<{count + 1}x8xi32>", "tensor<8xi32>"
    lines = [f"%two = arith.constant dense<2> : {row}"]
    for n in range(count):
        lines.append(f"""\
  %a{n} = tensor.extract_slice %x{n}[{n}, 0] [1, 8] [1, 1] : {whole} to {row}
  %b{n} = arith.addi %a{n}, %two : {row}
  %x{n + 1} = tensor.insert_slice %b{n} into %x{n}[{n + 1}, 0] [1, 8] [1, 1]
    : {row} into {whole}""")
    return Program([main(count + 1, lines, f"%x{count}")], 2 * count)


def concatenation(count: int) -> Program:
    """The square of each row, three rows up."""
    whole, row = f"tensor<{count}x8xi32>", "tensor<1x8xi32>"
    lines = []
    for n in range(count):
        lines.append(f"""\
  %a{n} = tensor.extract_slice %x0[{(n + 3) % count}, 0] [1, 8] [1, 1]
    : {whole} to {row}
  %b{n} = arith.muli %a{n}, %a{n} : {row}""")
    names = ", ".join(f"%b{n}" for n in range(count))
    lines.append(
        f"%y = tensor.concat dim(0) {names} : ({', '.join([row] * count)}) -> {whole}"
    )
    return Program([main(count, lines, "%y")], (2 % count) ** 2)


GROWTHS = {
    "insertions into one tensor": (insertions, 100),
    "inputs of a concatenation": (concatenation, 30),
}
