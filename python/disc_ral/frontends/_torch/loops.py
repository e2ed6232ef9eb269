"""Scans, sorts and scatters, as functions in MLIR on elements of the type `$T`."""

from string import Template

# Each makes %new of %old and %value: for floats, and for integers.
COMBINE = {
    kind: tuple(f"%new = arith.{op} %old, %value : $T" for op in ops)
    for kind, ops in {
        "sum": ("addf", "addi"),
        "prod": ("mulf", "muli"),
        "amax": ("maximumf", "maxsi"),
        "amin": ("minimumf", "minsi"),
    }.items()
}
COMBINE["logsumexp"] = (
    """
    %high = arith.maximumf %old, %value : $T
    %low = arith.minimumf %old, %value : $T
    %tie = arith.cmpf oeq, %low, %high : $T
    %zero = arith.constant 0.0 : $T
    %difference = arith.subf %low, %high : $T
    %gap = arith.select %tie, %zero, %difference : $T
    %ratio = math.exp %gap : $T
    %gain = math.log1p %ratio : $T
    %new = arith.addf %high, %gain : $T
    """,
)

# Each says whether %right must come before %left. A NaN is the largest number.
_GREATER = (
    """
    %greater = arith.cmpf ugt, $A, $B : $T
    %number = arith.cmpf ord, $B, $B : $T
    %swap = arith.andi %greater, %number : i1
    """,
    "%swap = arith.cmpi sgt, $A, $B : $T",
)
_ORDER = {
    order: tuple(Template(text).safe_substitute(A=a, B=b) for text in _GREATER)
    for order, a, b in (("up", "%left", "%right"), ("down", "%right", "%left"))
}

_SCAN = """
func.func private @$NAME(%x: tensor<?x?x$T>) -> tensor<?x?x$T> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?x$T>
  %n = tensor.dim %x, %c1 : tensor<?x?x$T>
  %all = scf.for %r = %c0 to %rows step %c1 iter_args(%a = %x) -> tensor<?x?x$T> {
    %row = scf.for %i = %c1 to %n step %c1 iter_args(%b = %a) -> tensor<?x?x$T> {
      %before = arith.subi %i, %c1 : index
      %old = tensor.extract %b[%r, %before] : tensor<?x?x$T>
      %value = tensor.extract %b[%r, %i] : tensor<?x?x$T>
      $BODY
      %next = tensor.insert %new into %b[%r, %i] : tensor<?x?x$T>
      scf.yield %next : tensor<?x?x$T>
    }
    scf.yield %row : tensor<?x?x$T>
  }
  return %all : tensor<?x?x$T>
}
"""

# A stable merge sort. Each pass reads one plane of %order and writes the other.
_ARGSORT = """
!planes = tensor<2x?x?xi64>
func.func private @$NAME(%x: tensor<?x?x$T>) -> tensor<?x?xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?x$T>
  %n = tensor.dim %x, %c1 : tensor<?x?x$T>
  %last = arith.subi %n, %c1 : index
  %start = tensor.generate %rows, %n {
  ^bb0(%plane: index, %r: index, %i: index):
    %position = arith.index_cast %i : index to i64
    tensor.yield %position : i64
  } : !planes
  %sorted:3 = scf.while (%order = %start, %width = %c1, %from = %c0)
      : (!planes, index, index) -> (!planes, index, index) {
    %more = arith.cmpi slt, %width, %n : index
    scf.condition(%more) %order, %width, %from : !planes, index, index
  } do {
  ^bb0(%order: !planes, %width: index, %from: index):
    %to = arith.subi %c1, %from : index
    %pair = arith.addi %width, %width : index
    %pass = scf.for %r = %c0 to %rows step %c1 iter_args(%a = %order) -> !planes {
      %row = scf.for %low = %c0 to %n step %pair iter_args(%b = %a) -> !planes {
        %half = arith.addi %low, %width : index
        %whole = arith.addi %low, %pair : index
        %middle = arith.minsi %half, %n : index
        %high = arith.minsi %whole, %n : index
        %merged:3 = scf.for %k = %low to %high step %c1
            iter_args(%c = %b, %i = %low, %j = %middle) -> (!planes, index, index) {
          %iSafe = arith.minsi %i, %last : index
          %jSafe = arith.minsi %j, %last : index
          %p = tensor.extract %c[%from, %r, %iSafe] : !planes
          %q = tensor.extract %c[%from, %r, %jSafe] : !planes
          %pIndex = arith.index_cast %p : i64 to index
          %qIndex = arith.index_cast %q : i64 to index
          %left = tensor.extract %x[%r, %pIndex] : tensor<?x?x$T>
          %right = tensor.extract %x[%r, %qIndex] : tensor<?x?x$T>
          $BODY
          %leftDone = arith.cmpi sge, %i, %middle : index
          %rightOpen = arith.cmpi slt, %j, %high : index
          %rightWins = arith.andi %rightOpen, %swap : i1
          %takeRight = arith.ori %leftDone, %rightWins : i1
          %taken = arith.select %takeRight, %q, %p : i64
          %next = tensor.insert %taken into %c[%to, %r, %k] : !planes
          %iAfter = arith.addi %i, %c1 : index
          %jAfter = arith.addi %j, %c1 : index
          %iNext = arith.select %takeRight, %i, %iAfter : index
          %jNext = arith.select %takeRight, %jAfter, %j : index
          scf.yield %next, %iNext, %jNext : !planes, index, index
        }
        scf.yield %merged#0 : !planes
      }
      scf.yield %row : !planes
    }
    scf.yield %pass, %pair, %to : !planes, index, index
  }
  %result = tensor.extract_slice %sorted#0[%sorted#2, 0, 0] [1, %rows, %n] [1, 1, 1]
      : !planes to tensor<?x?xi64>
  return %result : tensor<?x?xi64>
}
"""

_SCATTER = """
func.func private @$NAME(%x: tensor<?x$T>, %index: tensor<?xi64>,
                         %values: tensor<?x$T>) -> tensor<?x$T> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %index, %c0 : tensor<?xi64>
  %all = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> tensor<?x$T> {
    %position = tensor.extract %index[%i] : tensor<?xi64>
    %at = arith.index_cast %position : i64 to index
    %inside = arith.cmpi sge, %at, %c0 : index
    cf.assert %inside, "an index is out of bounds"
    %old = tensor.extract %a[%at] : tensor<?x$T>
    %value = tensor.extract %values[%i] : tensor<?x$T>
    $BODY
    %next = tensor.insert %new into %a[%at] : tensor<?x$T>
    scf.yield %next : tensor<?x$T>
  }
  return %all : tensor<?x$T>
}
"""

_FUNCTIONS = {
    "argsort": _ARGSORT,
    "put": _SCATTER.replace("$BODY", "").replace("%new", "%value"),
    "scan": _SCAN,
    "scatter": _SCATTER,
}


def write(kind: str, name: str, how: str, element: str) -> str:
    body = (COMBINE | _ORDER)[how][element.startswith("i")] if how else ""
    text = _FUNCTIONS[kind].replace("$BODY", body)
    return Template(text).substitute(NAME=name, T=element)
