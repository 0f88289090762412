"""Walks an ONNX graph. An op that the table lacks is read from the function that defines it."""

import functools
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import onnx
from onnx import AttributeProto, helper

from tensormorph.importing.onnx import ops
from tensormorph.importing.onnx.loading import Weights, domain_of, opsets_of
from tensormorph.importing.onnx.ops import bags, shapes
from tensormorph.importing.onnx.table import ROWS, Node, Row, Subgraph, dtype_of
from tensormorph.importing.refusals import UnsupportedError
from tensormorph.importing.spellings import sizes
from tensormorph.importing.spellings.tensor import F32, Tensor, constant, widened
from tensormorph.importing.writer import UNKNOWN, Writer, placeholder

assert ops  # Importing it fills the table.

_DEEPEST_CALL = 64


@dataclass(frozen=True)
class Scope:
    opsets: Mapping[str, int]
    values: ChainMap[str, Any] = field(default_factory=ChainMap)
    bound: Mapping[str, AttributeProto] = field(default_factory=dict)
    """The attributes of the call that is being read."""
    callers: tuple[str, ...] = ()
    in_standard_op: bool = False
    """Inside the definition of one of ONNX's ops, which the user knows only as a whole."""


def _name(node: onnx.NodeProto) -> str:
    return f"{node.domain}.{node.op_type}" if domain_of(node.domain) else str(node.op_type)


def _schema(node: onnx.NodeProto, scope: Scope) -> onnx.defs.OpSchema | None:
    domain = domain_of(node.domain)
    try:
        return onnx.defs.get_schema(node.op_type, scope.opsets.get(domain, 1), domain)
    except onnx.defs.SchemaError:
        return None


def _resolved(node: onnx.NodeProto, scope: Scope) -> dict[str, AttributeProto]:
    """The node's attributes, with references filled in, over the schema's defaults."""
    schema = _schema(node, scope)
    found = {
        n: a.default_value
        for n, a in (schema.attributes if schema else {}).items()
        if a.default_value.name
    }
    for attribute in node.attribute:
        if not attribute.ref_attr_name:
            found[attribute.name] = attribute
        elif attribute.ref_attr_name in scope.bound:
            found[attribute.name] = AttributeProto()
            found[attribute.name].CopyFrom(scope.bound[attribute.ref_attr_name])
            found[attribute.name].name = attribute.name
    return found


def _type_proto(x: Any) -> onnx.TypeProto:
    if not isinstance(x, Tensor):
        return onnx.TypeProto()
    shape = [size if sizes.is_static(size) else str(size) for size in x.shape]
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(x.dtype), shape)


def _definition(node: onnx.NodeProto, scope: Scope, inputs: Sequence[Any]) -> onnx.FunctionProto:
    schema, opset = _schema(node, scope), scope.opsets.get(domain_of(node.domain), 1)
    if not schema or not (schema.has_function or schema.has_context_dependent_function):
        raise UnsupportedError("")
    if schema.has_function:
        version = max(
            v
            for v in schema.function_opset_versions
            if v <= max(opset, min(schema.function_opset_versions))
        )
        return onnx.FunctionProto.FromString(schema.get_function_with_opset_version(version))
    versions = schema.context_dependent_function_opset_versions
    call = onnx.NodeProto(op_type=node.op_type, input=node.input, output=node.output)
    call.attribute.extend(_resolved(node, scope).values())
    body = schema.get_context_dependent_function_with_opset_version(
        max(v for v in versions if v <= max(opset, min(versions))),
        call.SerializeToString(),
        [_type_proto(x).SerializeToString() for x in inputs],
    )
    if not body:
        raise UnsupportedError("ONNX does not define it for these operands")
    return onnx.FunctionProto.FromString(body)


def _stand_ins(node: onnx.NodeProto, scope: Scope, inputs: Sequence[Any]) -> list[Any]:
    """For the results of a refused node, as far as ONNX can infer them."""
    types = {name: _type_proto(x) for name, x in zip(node.input, inputs, strict=True)}
    try:
        inferred = onnx.shape_inference.infer_node_outputs(_schema(node, scope), node, types)
    except Exception:  # Any failure only means that less is known.
        inferred = {}
    found = [inferred.get(name, onnx.TypeProto()).tensor_type for name in node.output]
    return [
        placeholder([d.dim_value for d in t.shape.dim], dtype_of(t.elem_type))
        if t.HasField("shape")
        and all(d.dim_value for d in t.shape.dim)
        and t.elem_type not in (0, onnx.TensorProto.STRING)
        else UNKNOWN
        for t in found
    ]


def _spell_with(row: Row, node: Node) -> list[Any]:
    floats = [x.dtype for x in node.inputs if isinstance(x, Tensor) and x.is_float]
    if row.widens:
        node = replace(
            node, inputs=[widened(x) if isinstance(x, Tensor) else x for x in node.inputs]
        )
    inputs = list(node.inputs)
    while inputs and inputs[-1] is None:
        inputs.pop()
    found = row.spell(node, *inputs)
    bags.note_offsets(node, found)
    results = list(found) if isinstance(found, tuple) else [shapes.followed(node, found)]
    return [x.to(floats[0]) if row.widens and floats and x.dtype == F32 else x for x in results]


class Reader:
    def __init__(self, model: onnx.ModelProto, weights: Weights, writer: Writer) -> None:
        self.weights, self.writer = weights, writer
        self.functions = {(f.domain, f.name, f.overload): f for f in model.functions}

    def read(self, graph: onnx.GraphProto, scope: Scope, inputs: Mapping[str, Any]) -> list[Any]:
        scope = replace(scope, values=scope.values.new_child())
        for tensor in graph.initializer:
            scope.values[tensor.name] = UNKNOWN
            with self.writer.refusals.collecting("a weight", tensor.name):
                scope.values[tensor.name] = constant(self.weights.array(tensor))
        for sparse in graph.sparse_initializer:
            scope.values[sparse.values.name] = UNKNOWN
            with self.writer.refusals.collecting("a weight", sparse.values.name):
                scope.values[sparse.values.name] = constant(self.weights.sparse_array(sparse))
        scope.values.update(inputs)
        return self._read_nodes(graph.node, scope, [each.name for each in graph.output])

    def _read_nodes(
        self, nodes: Sequence[onnx.NodeProto], scope: Scope, outputs: Sequence[str]
    ) -> list[Any]:
        for node in nodes:
            inputs = [scope.values.get(name, UNKNOWN) if name else None for name in node.input]
            spell = self._spell_in_definition if scope.in_standard_op else self._spell_or_refuse
            results = spell(node, scope, inputs)
            scope.values.update(zip(node.output, results, strict=False))
        return [scope.values.get(name) for name in outputs]

    def _spell_or_refuse(
        self, node: onnx.NodeProto, scope: Scope, inputs: Sequence[Any]
    ) -> list[Any]:
        place = "/".join([*scope.callers, node.name or "".join(node.output[:1])])
        self.writer.program.place = place
        with self.writer.refusals.collecting(_name(node), place):
            return self._spell(node, scope, inputs)
        return _stand_ins(node, scope, inputs)

    def _spell_in_definition(
        self, node: onnx.NodeProto, scope: Scope, inputs: Sequence[Any]
    ) -> list[Any]:
        try:
            return self._spell(node, scope, inputs)
        except UnsupportedError as error:
            raise UnsupportedError(
                f"it is defined with {_name(node)}: {error or 'not supported'}"
            ) from error

    def _spell(self, node: onnx.NodeProto, scope: Scope, inputs: Sequence[Any]) -> list[Any]:
        local, row = (
            self.functions.get((node.domain, node.op_type, node.overload)),
            ROWS.get(_name(node)),
        )
        if local:
            defaults = {attribute.name: attribute for attribute in local.attribute_proto}
            return self._call(
                local,
                node,
                replace(scope, callers=(*scope.callers, node.name or node.op_type)),
                inputs,
                defaults | _resolved(node, scope),
            )
        if missing := [name for name in node.input if name and name not in scope.values]:
            raise UnsupportedError(f"its input {missing[0]} is not defined before it")
        if any(x is UNKNOWN for x in inputs):
            schema = _schema(node, scope)
            if not row and not (
                schema and (schema.has_function or schema.has_context_dependent_function)
            ):
                raise UnsupportedError("")
            return [UNKNOWN] * len(node.output)
        if row is None:
            body = _definition(node, scope, inputs)
            return self._call(
                body, node, replace(scope, in_standard_op=True), inputs, _resolved(node, scope)
            )
        attributes = {name: self._decoded(a, scope) for name, a in _resolved(node, scope).items()}
        opset, wanted = scope.opsets.get(domain_of(node.domain), 1), len(node.output)
        results = _spell_with(row, Node(node.op_type, opset, inputs, attributes, wanted))
        if any(node.output[len(results) :]):
            raise UnsupportedError(f"only {len(results)} of its results are supported")
        return results

    def _call(
        self,
        function: onnx.FunctionProto,
        node: onnx.NodeProto,
        scope: Scope,
        inputs: Sequence[Any],
        attributes: Mapping[str, AttributeProto],
    ) -> list[Any]:
        if len(scope.callers) > _DEEPEST_CALL:
            raise UnsupportedError(f"functions are nested past the limit of {_DEEPEST_CALL}")
        values = dict.fromkeys(function.input) | dict(zip(function.input, inputs, strict=False))
        inner = replace(
            scope,
            opsets={**scope.opsets, **opsets_of(function)},
            values=ChainMap(values),
            bound=attributes,
        )
        return self._read_nodes(function.node, inner, function.output[: len(node.output)])

    def _read_subgraph(self, graph: onnx.GraphProto, scope: Scope, *inputs: Any) -> list[Any]:
        results = self.read(
            graph, scope, {each.name: x for each, x in zip(graph.input, inputs, strict=True)}
        )
        if any(x is UNKNOWN for x in results):
            raise UnsupportedError("an op inside it is refused")
        return results

    def _decoded(self, attribute: AttributeProto, scope: Scope) -> Any:
        value = helper.get_attribute_value(attribute)
        match attribute.type:
            case AttributeProto.STRING:
                return value.decode()
            case AttributeProto.STRINGS:
                return [each.decode() for each in value]
            case AttributeProto.TENSOR:
                return self.weights.array(value)
            case AttributeProto.SPARSE_TENSOR:
                return self.weights.sparse_array(value)
            case AttributeProto.GRAPH:
                read = functools.partial(self._read_subgraph, value, scope)
                return Subgraph(value, scope.values, read)
        return value
