"""Small sets as the bits of an integer, for compiled code."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fox_envs.engine.compiler import compiled


def _define_population_count(_typing: Any, _members: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def _define_trailing_zeros(_typing: Any, members: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        is_zero_undefined = ir.IntType(1)(0)
        return builder.cttz(arguments[0], is_zero_undefined)

    return members(members), generate


def _has_bmi2(context: Any) -> bool:
    return "+bmi2" in context.codegen().magic_tuple()[2].split(",")


def _define_can_deposit(_typing: Any) -> Any:
    def generate(context: Any, _builder: Any, _signature: Any, _arguments: Any) -> Any:
        return ir.IntType(1)(_has_bmi2(context))

    return types.boolean(), generate


def _define_deposit(_typing: Any, _bits: Any, _places: Any) -> Any:
    """Spreads low bits over the places of a set, which x86 does in one instruction."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        if not _has_bmi2(context):
            return word(0)
        kind = ir.FunctionType(word, [word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64")
        return builder.call(function, arguments)

    return types.int64(types.int64, types.int64), generate


_can_deposit = intrinsic(_define_can_deposit)
_deposit = intrinsic(_define_deposit)
_population_count = intrinsic(_define_population_count)
_trailing_zeros = intrinsic(_define_trailing_zeros)


@compiled
def signed(number: int) -> int:
    """An unsigned field's value, ready for subtraction."""
    return int(np.int64(number))


@compiled
def unsigned(number: int) -> int:
    """As an index, it spares compiled code the test for a negative one."""
    index: Any = np.uint64(number)
    return index  # type: ignore[no-any-return]


@compiled
def bit(member: int) -> int:
    return 1 << member


@compiled
def everyone(size: int) -> int:
    return (1 << size) - 1


@compiled
def has(members: int, member: int) -> bool:
    return (members >> member) & 1 == 1


@compiled
def count(members: int) -> int:
    size: int = _population_count(members)
    return size


@compiled
def lowest(members: int) -> int:
    member: int = _trailing_zeros(members)
    return member


@compiled
def without_lowest(members: int) -> int:
    return members & (members - 1)


@compiled
def nth(members: int, rank: int) -> int:
    if _can_deposit():
        return lowest(_deposit(bit(rank), members))
    for _ in range(rank):
        members = without_lowest(members)
    return lowest(members)
