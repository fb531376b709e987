"""Sums of a table's rows, and the way back through them.

A row is so short that starting a compiled loop over it costs more than running it. So whole blocks
of a row are added as machine vectors. All arrays are contiguous, and callers check the features.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import compiled, kernel

_BLOCK = 32
_VECTOR = ir.VectorType(ir.FloatType(), _BLOCK)


def sum_rows(table: Floats, chosen: Ints) -> Floats:
    """For each row of `chosen`, the sum of those rows of the table."""
    sums = np.zeros((len(chosen), table.shape[1]), np.float32)
    _sum_rows(table, chosen, sums)
    return sums


@kernel
def _sum_rows(table: Floats, chosen: Ints, sums: Floats) -> None:
    for row in range(len(chosen)):
        gather(table, chosen[row], sums[row], np.float32(-np.inf), sums[row])


@kernel
def add_to_rows(table: Floats, chosen: Ints, slopes: Floats) -> None:
    """The way back through `sum_rows`."""
    for row in range(len(chosen)):
        scatter(table, chosen[row], slopes[row])


@compiled
def gather(table: Floats, features: Ints, base: Floats, floor: np.float32, out: Floats) -> None:
    """`base` and the features' rows, or `floor` where that is more."""
    whole = len(out) // _BLOCK * _BLOCK
    for unit in range(0, whole, _BLOCK):
        _gather_block(table, features, unit, base, floor, out)
    if whole < len(out):
        for unit in range(np.uint64(whole), np.uint64(len(out))):
            out[unit] = base[unit]
        for each in range(len(features)):
            for unit in range(np.uint64(whole), np.uint64(len(out))):
                out[unit] += table[features[each], unit]
        for unit in range(np.uint64(whole), np.uint64(len(out))):
            out[unit] = max(out[unit], floor)


@compiled
def scatter(table: Floats, features: Ints, slope: Floats) -> None:
    """Add to the features' rows."""
    whole = len(slope) // _BLOCK * _BLOCK
    for unit in range(0, whole, _BLOCK):
        _scatter_block(table, features, unit, slope)
    if whole < len(slope):
        for each in range(len(features)):
            for unit in range(np.uint64(whole), np.uint64(len(slope))):
                table[features[each], unit] += slope[unit]


class _Blocks:
    """Emits pointers to the blocks from `unit` on. The first arguments are table and features."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self._builder, self._unit = builder, arguments[2]
        self._arrays: Any = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else None
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        self.count = self._arrays[1].nitems

    def of_argument(self, number: int, start: Any = None) -> Any:
        at = self._unit if start is None else self._builder.add(start, self._unit)
        first = self._builder.gep(self._arrays[number].data, [at])
        return self._builder.bitcast(first, _VECTOR.as_pointer())

    def of_feature(self, each: Any) -> Any:
        builder, (table, features) = self._builder, self._arrays[:2]
        feature = builder.zext(builder.load(builder.gep(features.data, [each])), each.type)
        return self.of_argument(0, builder.mul(feature, builder.extract_value(table.shape, 1)))


def _fits(table: Any, features: Any, *rows: Any) -> bool:
    kinds = types.float32[:, ::1], types.uint32[::1], *[types.float32[::1]] * len(rows)
    return (table, features, *rows) == kinds


def _define_gather(
    _typing: Any, table: Any, features: Any, _unit: Any, base: Any, _floor: Any, out: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        blocks = _Blocks(context, builder, signature, arguments)
        total = cgutils.alloca_once_value(builder, builder.load(blocks.of_argument(3), align=4))
        with cgutils.for_range(builder, blocks.count) as loop:
            row = builder.load(blocks.of_feature(loop.index), align=4)
            builder.store(builder.fadd(builder.load(total), row), total)
        floor, summed = _VECTOR(None), builder.load(total)
        for lane in range(_BLOCK):
            floor = builder.insert_element(floor, arguments[4], ir.IntType(32)(lane))
        raised = builder.select(builder.fcmp_ordered("<", summed, floor), floor, summed)
        builder.store(raised, blocks.of_argument(5), align=4)

    signature = types.void(table, features, types.int64, base, types.float32, out)
    return (signature, generate) if _fits(table, features, base, out) else None


def _define_scatter(_typing: Any, table: Any, features: Any, _unit: Any, slope: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        blocks = _Blocks(context, builder, signature, arguments)
        added = builder.load(blocks.of_argument(3), align=4)
        with cgutils.for_range(builder, blocks.count) as loop:
            row = blocks.of_feature(loop.index)
            builder.store(builder.fadd(builder.load(row, align=4), added), row, align=4)

    signature = types.void(table, features, types.int64, slope)
    return (signature, generate) if _fits(table, features, slope) else None


_gather_block: Any = intrinsic(_define_gather)
_scatter_block: Any = intrinsic(_define_scatter)
