"""Matrix products that skip the zeros among their inputs.

Two thirds of a race's observation are zeros, and so are many of a ReLU layer's outputs. For each
other value, a row of `WIDTH` weights is added to sums that stay in the registers. LLVM would keep
a loop's sums in memory, so the two inner loops are written as machine vectors. They check no
shapes: call them only where `density` is below 1.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fox_envs.arrays import Floats
from fox_envs.engine.compiler import kernel

WIDTH = 64
#: Below these densities, `multiply` and `add_gradient` are quicker than BLAS.
PAYS_TO_MULTIPLY, PAYS_TO_ADD = 0.6, 0.45
# The weights of so many inputs fit the first-level cache.
_MOST_INPUTS = 128
_SAMPLED_ROWS = 16
_INDEX, _LANE = ir.IntType(64), ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


def density(inputs: Floats, outputs: int) -> float:
    """The share of nonzero values in the first rows, or 1 where these products do not apply."""
    fits = outputs % WIDTH == 0 and WIDTH <= inputs.shape[1] <= _MOST_INPUTS
    if not (fits and len(inputs) and inputs.flags.c_contiguous and inputs.dtype == np.float32):
        return 1
    sample = inputs[:_SAMPLED_ROWS]
    return int(np.count_nonzero(sample)) / sample.size


@kernel
def multiply(
    inputs: Floats, weight: Floats, bias: Floats, floor: Any, table: Floats, out: Floats
) -> None:
    """out = max(inputs @ weight.T + bias, floor). `table` is room for [input, WIDTH]."""
    for first in range(0, len(weight), WIDTH):
        for place in range(len(table)):
            for unit in range(WIDTH):
                table[place, unit] = weight[first + unit, place]
        for row in range(len(inputs)):
            _sum_rows(inputs[row], table, bias[first:], floor, out[row, first:])


@kernel
def add_gradient(inputs: Floats, slopes: Floats, table: Floats, by_weight: Floats) -> None:
    """by_weight += slopes.T @ inputs."""
    for first in range(0, len(by_weight), WIDTH):
        table[:] = 0
        for row in range(len(inputs)):
            _add_to_rows(inputs[row], slopes[row, first:], table)
        for place in range(len(table)):
            for unit in range(WIDTH):
                by_weight[first + unit, place] += table[place, unit]


class _Code:
    """Emits the instructions of an intrinsic, whose first argument is a row of inputs."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self._builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, each)
            if isinstance(kind, types.Array)
            else each
            for kind, each in zip(signature.args, arguments, strict=True)
        ]

    def load(self, array: Any, at: Any = 0) -> Any:
        return self._builder.load(self._pointer(array, at), align=4)

    def store(self, vector: Any, array: Any, at: Any = 0) -> None:
        self._builder.store(vector, self._pointer(array, at), align=4)

    def repeated(self, value: Any) -> Any:
        first = self._builder.insert_element(_VECTOR(None), value, _LANE(0))
        return self._builder.shuffle_vector(first, first, ir.VectorType(_LANE, WIDTH)(None))

    def add_scaled(self, totals: Any, scale: Any, values: Any) -> Any:
        product = self._builder.fmul(self.repeated(scale), values, flags=["contract"])
        return self._builder.fadd(totals, product, flags=["contract"])

    def for_nonzero_inputs(self, emit: Callable[[Any, Any], None]) -> None:
        """`emit` gets the input, and where its row of the table starts."""
        builder, inputs, width = self._builder, self.arguments[0], _INDEX(WIDTH)
        last = builder.sub(inputs.nitems, width)
        with cgutils.for_range_slice(builder, _INDEX(0), inputs.nitems, width) as (start, _):
            # The last vector overlaps the one before it, and drops the bits that they share.
            read_at = builder.select(builder.icmp_signed("<", start, last), start, last)
            flags = builder.fcmp_unordered("!=", self.load(inputs, read_at), _VECTOR(None))
            found = builder.lshr(builder.bitcast(flags, _INDEX), builder.sub(start, read_at))
            left = cgutils.alloca_once_value(builder, found)
            with cgutils.for_range(builder, builder.ctpop(found)):
                bits = builder.load(left)
                builder.store(builder.and_(bits, builder.sub(bits, _INDEX(1))), left)
                place = builder.add(start, builder.cttz(bits, cgutils.true_bit))
                emit(builder.load(builder.gep(inputs.data, [place])), builder.mul(place, width))

    def _pointer(self, array: Any, at: Any) -> Any:
        place = self._builder.gep(array.data, [_INDEX(at) if isinstance(at, int) else at])
        return self._builder.bitcast(place, _VECTOR.as_pointer())


def _define_sum_rows(
    _typing: Any, inputs: Any, table: Any, bias: Any, _floor: Any, out: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Code(context, builder, signature, arguments)
        _, weights, first, floor, results = code.arguments
        sums = cgutils.alloca_once_value(builder, code.load(first))

        def add(value: Any, at: Any) -> None:
            builder.store(code.add_scaled(builder.load(sums), value, code.load(weights, at)), sums)

        code.for_nonzero_inputs(add)
        found, lowest = builder.load(sums), code.repeated(floor)
        code.store(builder.select(builder.fcmp_ordered("<", found, lowest), lowest, found), results)

    return types.void(inputs, table, bias, types.float32, out), generate


def _define_add_to_rows(_typing: Any, inputs: Any, slopes: Any, table: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Code(context, builder, signature, arguments)
        added, totals = code.load(code.arguments[1]), code.arguments[2]

        def add(value: Any, at: Any) -> None:
            code.store(code.add_scaled(code.load(totals, at), value, added), totals, at)

        code.for_nonzero_inputs(add)

    return types.void(inputs, slopes, table), generate


_sum_rows: Callable[[Floats, Floats, Floats, Any, Floats], None] = intrinsic(_define_sum_rows)
_add_to_rows: Callable[[Floats, Floats, Floats], None] = intrinsic(_define_add_to_rows)
