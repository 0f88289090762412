"""Operations that TOSA lacks, as calls of private functions with scalar loops.

Any back end can run the function. The plugin replaces a call that has a mark with its own kernel.
"""

from collections.abc import Sequence
from string import Template

from tensormorph.graph.syntax import quote
from tensormorph.importing.spellings import sizes
from tensormorph.importing.spellings.program import current, signless, tensor_type
from tensormorph.importing.spellings.sizes import Size
from tensormorph.importing.spellings.tensor import I32, I64, Tensor, op

_MARK = "tensormorph.kernel_for"

# For floats, signed and unsigned integers.
_COMBINERS = {
    "sum": ("addf", "addi", "addi"),
    "product": ("mulf", "muli", "muli"),
    "max": ("maximumf", "maxsi", "maxui"),
    "min": ("minimumf", "minsi", "minui"),
}

_SCATTER = Template("""\
(%table: $table, %indices: $indices, %updates: $updates) -> $table {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %batch = tensor.dim %updates, %zero : $updates
  %count = tensor.dim %updates, %one : $updates
  %width = tensor.dim %updates, %two : $updates
  %all = scf.for %n = %zero to %batch step %one iter_args(%before = %table) -> $table {
    %rows = scf.for %w = %zero to %count step %one iter_args(%partly = %before) -> $table {
      %index = tensor.extract %indices[%n, %w] : $indices
      %k = arith.index_cast %index : i32 to index
      %row = scf.for %c = %zero to %width step %one iter_args(%now = %partly) -> $table {
        %old = tensor.extract %now[%n, %k, %c] : $table
        %new = tensor.extract %updates[%n, %w, %c] : $updates
        $combine
        %next = tensor.insert $stored into %now[%n, %k, %c] : $table
        scf.yield %next : $table
      }
      scf.yield %row : $table
    }
    scf.yield %rows : $table
  }
  return %all : $table
}""")

# A merge sort. Each pass merges neighbouring runs from one row of `work` into the other.
_SORT = Template("""\
(%keys: $keys) -> $order {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %lines = tensor.dim %keys, %zero : $keys
  %length = tensor.dim %keys, %one : $keys
  %last = arith.subi %length, %one : index
  %blank = tensor.empty($open_sizes) : $order
  %count = tensor.dim %blank, %one : $order
  %all = scf.for %line = %zero to %lines step %one iter_args(%before = %blank) -> $order {
    %unset = tensor.empty($open_length) : $work
    %given = scf.for %i = %zero to %length step %one iter_args(%now = %unset) -> $work {
      %next = tensor.insert %i into %now[%zero, %i] : $work
      scf.yield %next : $work
    }
    %sorted:3 = scf.while (%work = %given, %from = %zero, %run = %one)
        : ($work, index, index) -> ($work, index, index) {
      %goesOn = arith.cmpi slt, %run, %length : index
      scf.condition(%goesOn) %work, %from, %run : $work, index, index
    } do {
    ^bb0(%work: $work, %from: index, %run: index):
      %into = arith.subi %one, %from : index
      %both = arith.addi %run, %run : index
      %merged = scf.for %start = %zero to %length step %both iter_args(%partly = %work) -> $work {
        %pastLeft = arith.addi %start, %run : index
        %middle = arith.minsi %pastLeft, %length : index
        %pastRight = arith.addi %start, %both : index
        %end = arith.minsi %pastRight, %length : index
        %done:3 = scf.for %to = %start to %end step %one
            iter_args(%now = %partly, %left = %start, %right = %middle) -> ($work, index, index) {
          %safeLeft = arith.minsi %left, %last : index
          %safeRight = arith.minsi %right, %last : index
          %a = tensor.extract %now[%from, %safeLeft] : $work
          %b = tensor.extract %now[%from, %safeRight] : $work
          %aKey = tensor.extract %keys[%line, %a] : $keys
          %bKey = tensor.extract %keys[%line, %b] : $keys
          %inOrder = arith.cmpi sle, %aKey, %bKey : $key
          %hasLeft = arith.cmpi slt, %left, %middle : index
          %lacksRight = arith.cmpi sge, %right, %end : index
          %prefersLeft = arith.ori %inOrder, %lacksRight : i1
          %takesLeft = arith.andi %prefersLeft, %hasLeft : i1
          %taken = arith.select %takesLeft, %a, %b : index
          %next = tensor.insert %taken into %now[%into, %to] : $work
          %leftStep = arith.select %takesLeft, %one, %zero : index
          %rightStep = arith.subi %one, %leftStep : index
          %nextLeft = arith.addi %left, %leftStep : index
          %nextRight = arith.addi %right, %rightStep : index
          scf.yield %next, %nextLeft, %nextRight : $work, index, index
        }
        scf.yield %done#0 : $work
      }
      scf.yield %merged, %into, %both : $work, index, index
    }
    %after = scf.for %i = %zero to %count step %one iter_args(%now = %before) -> $order {
      %place = tensor.extract %sorted#0[%sorted#1, %i] : $work
      %index = arith.index_cast %place : index to i64
      %next = tensor.insert %index into %now[%line, %i] : $order
      scf.yield %next : $order
    }
    scf.yield %after : $order
  }
  return %all : $order
}""")


def _call(
    kind: str, definition: str, operands: Sequence[Tensor], result: Tensor, *, marked: bool
) -> Tensor:
    """Calls with the same types share a function."""
    shapes = (
        "x".join(str(size) if sizes.is_static(size) else "n" for size in x.shape)
        for x in (*operands, result)
    )
    name = "_".join([kind, operands[0].dtype.name, *shapes])
    current().declarations.add(f"@{name}{definition}")
    attributes = {"callee": f"@{name}"} | ({_MARK: quote(kind)} if marked else {})
    return op("func.call", operands, result.shape, result.dtype, **attributes)


def smallest(keys: Tensor, count: Size) -> Tensor:
    """For each line of [L, N] signed integers, the indices of its `count` smallest, in order.

    Equal keys keep their order. `count` is N, or else static and at most N.
    """
    (lines, length), order = keys.shape, Tensor((keys.shape[0], count), I64)
    places = {"%lines": lines, "%length": count}
    definition = _SORT.substitute(
        keys=keys.type,
        key=signless(keys.dtype),
        order=order.type,
        work=tensor_type((2, length), "index"),
        open_sizes=", ".join(name for name, size in places.items() if not sizes.is_static(size)),
        open_length="" if sizes.is_static(length) else "%length",
    )
    return _call("sort", definition, [keys], order, marked=keys.dtype == I32)


def scatter(table: Tensor, indices: Tensor, updates: Tensor, combine: str | None) -> Tensor:
    """Into [N, K, C] at [N, W], from [N, W, C], in the order of W. Indices are i32 and in range."""
    is_signed = table.is_float or table.dtype.kind == "i"
    name = combine and _COMBINERS[combine][0 if table.is_float else 2 - is_signed]
    definition = _SCATTER.substitute(
        table=table.type,
        indices=indices.type,
        updates=updates.type,
        combine=f"%both = arith.{name} %old, %new : {signless(table.dtype)}" if name else "",
        stored="%both" if name else "%new",
    )
    kind = f"scatter_{combine}" if combine else "scatter"
    return _call(kind, definition, [table, indices, updates], table, marked=is_signed or not name)
