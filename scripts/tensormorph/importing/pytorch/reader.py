"""Walks an exported graph, and spells each node through the table."""

import functools
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg
from torch.utils._pytree import tree_leaves, tree_map_only

from tensormorph.importing.pytorch import fast_paths, ops, symbolic, table
from tensormorph.importing.pytorch.ops.recurrent_ops import NAMESPACE, TWINS
from tensormorph.importing.pytorch.symbolic import size_of, spec_of
from tensormorph.importing.pytorch.table import Op, Operands, Row
from tensormorph.importing.pytorch.values import depends_on_data, dtype_of, known
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import arithmetic, conditions, control, functions, sizes
from tensormorph.importing.spellings.fourier import Complex
from tensormorph.importing.spellings.tensor import (
    BOOL,
    F64,
    I64,
    Tensor,
    constant,
    full,
    like,
    select,
    widened,
)
from tensormorph.importing.writer import UNKNOWN, Writer, check_shape, placeholder

assert ops  # Importing it fills the table.

_CHECKS = re.compile(
    r"aten\.(_assert_|sym_constrain_range|_linalg_check_errors|_functional_assert)"
)
_NUMBER_TYPES = {torch.SymBool: BOOL, torch.SymInt: I64, torch.SymFloat: F64}
_ON_NUMBERS: dict[Any, Callable[..., Tensor]] = {
    **{
        getattr(operator, name): getattr(operator, name)
        for name in ("add", "sub", "mul", "neg", "truediv")
    },
    **{
        getattr(operator, name): getattr(operator, name)
        for name in ("lt", "le", "gt", "ge", "and_", "or_")
    },
    operator.eq: Tensor.equals,
    operator.ne: lambda a, b: ~a.equals(b),
    operator.floordiv: arithmetic.divide_flooring,
    operator.mod: arithmetic.remainder,
    operator.pow: arithmetic.power,
    torch.sym_max: arithmetic.maximum,
    torch.sym_min: arithmetic.minimum,
    torch._sym_sqrt: functions.sqrt,
    torch.sym_float: lambda a: a,
    torch.sym_ite: select,
    torch.sym_not: operator.invert,
}


@functools.cache
def decompositions() -> dict[Any, Callable[..., Any]]:
    """All that PyTorch has, for the ops that the table lacks."""
    every = {
        **torch._decomp.decomposition_table,
        **torch.export.default_decompositions().materialize(),
        **fast_paths.DECOMPOSITIONS,
    }
    return {
        op: function
        for op, function in every.items()
        if (
            isinstance(op, torch._ops.OpOverload)
            and not table.find(op, table.ROWS)
            and not table.find(op, table.COMPLEX_ROWS)
            and torch.Tag.nondeterministic_seeded not in op.tags
        )
        or op in ops.ALWAYS_DECOMPOSED
    } | {op: functools.partial(twin) for op, twin in TWINS.items()}


def _layer(node: Node) -> str:
    layers = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
    return str(layers[-1] if layers and layers[-1] else node.name)


def _place(node: Node) -> str:
    """The layer, and the last line of the user's own code on the way to the op."""
    frames = re.findall(r'File "(.+)", line (\d+)', node.meta.get("stack_trace") or "")
    own = [f" ({Path(file).name}:{line})" for file, line in frames if "/torch/" not in file]
    return _layer(node) + "".join(own[-1:])


def _in_schema_order(node: Node) -> list[Any]:
    parameters = node.target._schema.arguments
    named = [
        node.kwargs.get(each.name, each.default_value) for each in parameters[len(node.args) :]
    ]
    return [*node.args, *named]


def _in_shape(x: Tensor, shape: sizes.Shape) -> Tensor:
    """The ops that follow were traced for this shape, which may not hold for the smallest sizes."""
    for found, traced in zip(x.shape, shape, strict=True):
        if found != traced:
            message = f"the model was exported for sizes where {found} is {traced}"
            conditions.require_equal(found, traced, message)
    renamed = replace(x, shape=shape)
    return x if x.shape == shape else renamed if renamed.type == x.type else x.reshape(*shape)


def _conformed(found: Any, traced: Any) -> Any:
    """In the traced type. A result that the spelling leaves out is None."""
    if isinstance(traced, list | tuple):
        found = list(found) if isinstance(found, list | tuple) else [found]
        return list(map(_conformed, found + [None] * (len(traced) - len(found)), traced))
    if not torch.is_tensor(traced):
        return found.to(_NUMBER_TYPES[type(traced)]) if type(traced) in _NUMBER_TYPES else found
    if found is None:
        return (
            known(torch.empty(traced.shape, dtype=traced.dtype))
            if 0 in spec_of(traced).shape
            else None
        )
    if traced.is_complex():
        return Complex.of(found).map(lambda part: _conformed(part, traced.real))
    wanted = spec_of(traced)
    check_shape(found, wanted.shape)
    return _in_shape(found, wanted.shape).to(wanted.dtype)


def _spell_with(row: Row, op: Op, arguments: list[Any]) -> Any:
    if row.operands is Operands.COMPARED:
        traced = map_arg(_in_schema_order(op.node)[:2], lambda node: node.meta["val"])
        dtype = dtype_of(
            torch.result_type(*(0 if isinstance(x, torch.SymInt) else x for x in traced))
        )
        return row.spell(
            *(
                widened(x.to(dtype) if isinstance(x, Tensor) else constant(x, dtype))
                for x in arguments
            )
        )
    if row.operands is Operands.PROMOTED:
        wide = widened(full((), 0, op.out.dtype))
        # A scalar tensor is rounded to the result's type only if that is wider than half.
        arguments = [x.to(wide.dtype) if isinstance(x, Tensor) else x for x in arguments]
        return row.spell(like(arguments[0], wide), *arguments[1:])
    if row.operands is Operands.WIDENED:
        arguments = tree_map_only(Tensor, widened, arguments)
    return row.spell(op, *arguments)


def _spell_complex(row: Row, op: Op, arguments: list[Any]) -> Any:
    if row.operands is Operands.COMPLEX:
        return row.spell(op, *arguments)
    arguments = tree_map_only(Tensor, lambda x: Complex.of(x) if x.is_float else x, arguments)
    real, imag = (
        row.spell(op, *tree_map_only(Complex, operator.attrgetter(part), arguments))
        for part in ("real", "imag")
    )
    return Complex(real, imag) if isinstance(real, Tensor) else list(map(Complex, real, imag))


def _spell_aten(node: Node, arguments: list[Any]) -> Any:
    traced = [x for x in tree_leaves(node.meta.get("val")) if torch.is_tensor(x)]
    specs = list(map(spec_of, traced))
    if specs and all(spec.size == 0 for spec in specs):
        return tree_map_only(
            torch.Tensor, lambda x: known(torch.empty(x.shape, dtype=x.dtype)), node.meta["val"]
        )
    is_complex = any(x.is_complex() for x in traced) or any(
        isinstance(x, Complex) for x in tree_leaves(arguments)
    )
    row = table.find(node.target, table.COMPLEX_ROWS if is_complex else table.ROWS)
    if row is None:
        if torch.Tag.nondeterministic_seeded in node.target.tags:
            raise UnsupportedError(table.RANDOM)
        raise UnsupportedError("complex numbers are not supported here" if is_complex else "")
    found = (_spell_complex if is_complex else _spell_with)(row, Op(node), arguments)
    return _conformed(found, node.meta["val"])


def _spell_number(node: Node, arguments: Sequence[Any]) -> Tensor:
    """Python's arithmetic on what `item` gave."""
    if node.target not in _ON_NUMBERS:
        raise UnsupportedError("")
    dtype = _NUMBER_TYPES[type(node.meta["val"])]
    is_real = dtype == F64 or any(
        x.is_float if isinstance(x, Tensor) else isinstance(x, float) for x in arguments
    )
    common = F64 if is_real else I64
    operands = [x.to(common) if isinstance(x, Tensor) else constant(x, common) for x in arguments]
    if node.target in (torch.sym_not, torch.sym_ite):
        operands[0] = operands[0].to(BOOL)
    return _ON_NUMBERS[node.target](*operands).to(dtype)


class Reader:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self._has_begun = False

    def read(self, module: GraphModule, inputs: Sequence[Any]) -> list[Any]:
        """The graph's flat results."""
        is_outermost, self._has_begun = not self._has_begun, True
        values: dict[Node, Any] = dict(
            zip(module.graph.find_nodes(op="placeholder"), inputs, strict=True)
        )
        for guard in symbolic.guards_of(module) if is_outermost else ():
            self.writer.program.place = "a guard of torch.export"
            with self.writer.refusals.collecting("a guard", "the inputs"):
                symbolic.require(guard)
        for node in module.graph.nodes:
            if node.op == "get_attr":
                found = operator.attrgetter(node.target)(module)
                values[node] = known(found) if torch.is_tensor(found) else found
            elif node.op == "call_function":
                self.writer.program.place = _layer(node)
                with self.writer.refusals.collecting(self._name(node), _place(node)):
                    values[node] = self._spell(node, values)
                if node not in values:
                    values[node] = self._stand_in(node)
        return list(tree_leaves(map_arg(module.graph.output_node().args, values.__getitem__)))

    @staticmethod
    def _name(node: Node) -> str:
        if node.target is operator.getitem:
            return Reader._name(node.args[0])
        is_aten = isinstance(node.target, torch._ops.OpOverload)
        name = str(node.target.overloadpacket if is_aten else node.target.__name__)
        return name.replace(f"{NAMESPACE}.", "aten.")

    @staticmethod
    def _stand_in(node: Node) -> Any:
        try:
            specs = tree_map_only(torch.Tensor, spec_of, node.meta.get("val"))
        except UnsupportedError:
            return UNKNOWN
        if type(specs) in _NUMBER_TYPES:
            return UNKNOWN
        return tree_map_only(Tensor, lambda x: placeholder(x.shape, x.dtype), specs)

    def _spell(self, node: Node, values: dict[Node, Any]) -> Any:
        traced, is_aten = node.meta.get("val"), isinstance(node.target, torch._ops.OpOverload)
        if _CHECKS.match(str(node.target)):
            claim = node.args[0].meta.get("val") if isinstance(node.args[0], Node) else None
            if isinstance(claim, torch.SymBool):
                symbolic.require(claim.node.expr)
            return None
        if type(traced) in (int, torch.SymInt) and not depends_on_data(traced):
            return size_of(traced)
        arguments = list(
            map_arg(_in_schema_order(node) if is_aten else node.args, values.__getitem__)
        )
        if any(x is UNKNOWN for x in tree_leaves(arguments)):
            # Nothing is known about an operand, for a cause that has been noted.
            if is_aten and not table.find(node.target, table.ROWS) and torch.is_tensor(traced):
                raise UnsupportedError("")
            return UNKNOWN
        if is_aten:
            return _spell_aten(node, arguments)
        if node.target is operator.getitem:
            if (found := arguments[0][arguments[1]]) is None and node.users:
                raise UnsupportedError(f"its result {arguments[1]} is not supported")
            return found
        if type(traced) in _NUMBER_TYPES:
            return _spell_number(node, arguments)
        return self._spell_control(node.target.__name__, *arguments)

    def _spell_control(self, name: str, *arguments: Any) -> Any:
        if name == "cond":
            test, if_true, if_false, operands = arguments
            return control.branch(
                test.to(BOOL) if isinstance(test, Tensor) else constant(test),
                lambda: self.read(if_true, operands),
                lambda: self.read(if_false, operands),
            )
        if name == "while_loop":
            test, step, state, others = arguments
            return control.repeat_while(
                lambda now: self.read(test, [*now, *others])[0],
                lambda now: self.read(step, [*now, *others]),
                [x if isinstance(x, Tensor) else constant(x, I64) for x in state],
            )
        if name == "with_effects" and _CHECKS.match(str(arguments[1])):
            return ["a token", "no result"]
        if name.startswith("wrap_with_set_grad"):
            return self.read(arguments[1], arguments[2:])
        raise UnsupportedError("")
