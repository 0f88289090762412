"""Runs a parsed function on NumPy arrays. It shares no code with the plugin or with MLIR."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from support.elements import narrow
from support.operators import BILINEAR, OPERATORS, Step, clip
from support.slack import Freedom, as_bias, count_terms, slack_of, with_overflow
from support.upstream import MARK, UPSTREAM_OPS, marked_call, result_shape
from tensormorph.graph import DYNAMIC
from tensormorph.support.errors import TensorMorphError

TERMINATORS = ("func.return", "tosa.yield", "scf.yield", "scf.condition", "tensor.yield")
UPSTREAM = ("arith.divf", "math.log1p", "math.roundeven", "math.sqrt", "math.trunc")
ABSORBED = ("add", "sub", "mul", "reshape", "transpose")
EXACT = Freedom()


class UnsupportedError(Exception):
    """The function holds something that has no values, or no meaning in TOSA."""


class InvalidGraphError(Exception):
    """A value contradicts its declared type, or the operands of an op do not fit together."""


class Tensor(NamedTuple):
    values: np.ndarray
    slack: np.ndarray

    @staticmethod
    def exact(values):
        return Tensor(values, np.zeros(values.shape))


def is_constant(value):
    return value.producer is not None and value.producer.is_constant


@lru_cache(maxsize=1)
def initial_values(module):
    return {
        op.attribute("sym_name"): Tensor.exact(
            narrow(op.attribute("initial_value"), op.attribute("type"))
        )
        for op in module.op.regions[0][0].ops
        if op.name == "tosa.variable" and "initial_value" in op.attributes
    }


class Interpreter:
    """With `fused`, it is a back end that reads the fused-activation attributes."""

    def __init__(self, freedom=EXACT, fused=False):
        self.freedom = freedom
        self.fused = fused
        self.known = {}
        self.variables = {}

    def call(self, function, inputs):
        """The function's results, each with the slack that `freedom` gives it.

        Variables keep their values from one call to the next.
        """
        self.variables = self.variables or dict(initial_values(function.op.module))
        arguments = zip(inputs, function.body.arguments, strict=True)
        with np.errstate(all="ignore"):
            tensors = [Tensor.exact(narrow(x, value.type.storage)) for x, value in arguments]
            return self.run_region(function.op.regions[0], tensors)

    def run_region(self, blocks, tensors):
        block = blocks[0]
        while True:
            self.bind(block.arguments, tensors)
            *body, last = block.ops
            for op in body:
                self.bind(op.results, self.evaluate(op, [self.known[v] for v in op.operands]))
            tensors = [self.known[value] for value in last.operands]
            if last.name in TERMINATORS:
                return tensors
            label, tensors = self.branch(last, tensors)
            block = next(block for block in blocks if block.label == label)

    @staticmethod
    def branch(op, tensors):
        if op.name == "cf.br":
            return op.successors[0], tensors
        if op.name != "cf.cond_br":
            raise UnsupportedError(op.name)
        seam = 1 + op.attribute("operandSegmentSizes")[1]
        if tensors[0].values:
            return op.successors[0], tensors[1:seam]
        return op.successors[1], tensors[seam:]

    def bind(self, values, tensors):
        for value, tensor in zip(values, tensors, strict=True):
            declared, actual = value.type.shape, tensor.values.shape
            if value.type.is_tensor and value.type.is_ranked and declared != actual:
                pairs = zip(declared, actual, strict=False)
                if len(declared) != len(actual) or any(d not in (a, DYNAMIC) for d, a in pairs):
                    raise InvalidGraphError(f"{value.name} is {actual} but declared {value.type}")
            self.known[value] = tensor

    def evaluate(self, op, operands):
        if op.is_constant:
            return [self.known.get(op.results[0]) or self.constant(op)]
        name = op.name.partition(".")[2] if op.name in UPSTREAM else op.name.removeprefix("tosa.")
        if name in OPERATORS:
            return self.operator(name, op, operands)
        if op.name in UPSTREAM_OPS:
            try:
                return [Tensor(*UPSTREAM_OPS[op.name](op, *operands))]
            except (ValueError, IndexError) as error:
                raise InvalidGraphError(f"{op.name}: {error}") from error
        if op.name.startswith("scf.") or op.name in ("tensor.generate", "cf.assert"):
            return self.control(op, operands)
        match op.name:
            case "tensor.cast":
                return operands
            case "func.call" if MARK in op.attributes:
                return [Tensor(*marked_call(op, *operands))]
            case "func.call":
                callee = op.module.function(op.attribute("callee").removeprefix("@"))
                if callee.has_body:
                    return self.run_region(callee.op.regions[0], operands)
            case "tosa.cond_if":
                region = op.regions[0 if operands[0].values else 1]
                return self.run_region(region, operands[1:][: len(region[0].arguments)])
            case "tosa.while_loop":
                while self.run_region(op.regions[0], operands)[0].values:
                    operands = self.run_region(op.regions[1], operands)
                return operands
            case "tosa.variable_read" if op.attribute("name") in self.variables:
                return [self.variables[op.attribute("name")]]
            case "tosa.variable_write":
                self.variables[op.attribute("name")] = operands[0]
                return []
        raise UnsupportedError(op.name)

    def control(self, op, operands):
        match op.name:
            case "cf.assert":
                if not operands[0].values:
                    raise InvalidGraphError(op.attribute("msg"))
                return []
            case "scf.if":
                return self.run_region(op.regions[0 if operands[0].values else 1], [])
            case "scf.for":
                state = operands[3:]
                for count in range(*(int(x.values) for x in operands[:3])):
                    state = self.run_region(op.regions[0], [Tensor.exact(np.array(count)), *state])
                return state
            case "scf.while":
                while (tested := self.run_region(op.regions[0], operands))[0].values:
                    operands = self.run_region(op.regions[1], tested[1:])
                return tested[1:]
            case "tensor.generate":
                shape = result_shape(op, operands)
                places = ([Tensor.exact(np.array(i)) for i in at] for at in np.ndindex(*shape))
                elements = [self.run_region(op.regions[0], at)[0].values for at in places]
                return [Tensor.exact(narrow(elements, op.results[0].type.storage).reshape(shape))]
        raise UnsupportedError(op.name)

    @staticmethod
    def constant(op):
        result = op.results[0].type
        if op.name == "arith.constant" and not result.is_tensor:
            return Tensor.exact(narrow(op.attribute("value"), result.element))
        try:
            values = op.constant()
        except TensorMorphError as error:  # elided, or too short for its type
            raise UnsupportedError(error) from error
        return Tensor.exact(narrow(values, result.storage) if result.is_tensor else values)

    def terms_of(self, value):
        """How many products an anchor summed for a value that it could have made in one go."""
        op = value.producer
        name = op.name.removeprefix("tosa.") if op else None
        if name in BILINEAR:
            return count_terms(name, *(self.known[x].values for x in op.operands[:2]))
        computed = [x for x in op.operands if not is_constant(x)] if name in ABSORBED else []
        return self.terms_of(computed[0]) if len(computed) == 1 else 0

    def operator(self, name, op, operands):
        attributes = {key: op.attribute(key) for key in op.attributes}
        step = Step(name, attributes, op.operands[0].type.storage, op.results[0].type.storage)
        values, slacks = zip(*operands, strict=True)
        try:
            computed = OPERATORS[name](step, *values)
        except (ValueError, IndexError) as error:
            raise InvalidGraphError(f"{op.name}: {error}") from error
        results = []
        for unrounded in computed if isinstance(computed, tuple) else (computed,):
            result = narrow(unrounded, step.element)
            slack = slack_of(step, values, slacks, result, self.freedom)
            if name in ("add", "sub") and self.freedom.compiled and self.freedom.reassociates:
                slack = slack + as_bias(step, values, list(map(self.terms_of, op.operands)))
            slack = with_overflow(slack, unrounded, result, step.element, self.freedom)
            if self.fused and "tensormorph.fused_activation" in attributes:
                bounds = step["tensormorph.clamp_min"], step["tensormorph.clamp_max"]
                ignores_nan = attributes.get("tensormorph.clamp_nan_mode") == "IGNORE"
                result = clip(result, *bounds, ignores_nan)
            results.append(Tensor(result, np.asarray(slack)))
        return results
