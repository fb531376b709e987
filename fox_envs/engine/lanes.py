"""Short runs of array values, read and written as machine vectors.

Observations are runs of 4 to 30 values whose lengths come from the rules. LLVM compiles such loops
one value at a time, with a branch for each bit, which made observing most of a step's cost. These
functions exist only in compiled code. They take contiguous 1-D arrays, write nothing outside their
run, and obey NUMBA_BOUNDSCHECK.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fox_envs.arrays import Floats, Ints, Masks, Observations

_INDEX = ir.IntType(64)
# Each is half the one before, so that two vectors cover any run that is too short for that one.
_FLOAT_WIDTHS = (8, 4, 2, 1)
_BYTE_WIDTHS = (32, 16, 8, 4, 2, 1)
_LEAST_OF_FOUR = "llvm.vector.reduce.umin.v4i16"
MASK_CHUNK = 64
SHORT_LIST = 256


class _Span:
    """Emits vector loads and stores within `size` values of an array, from `start` on."""

    def __init__(
        self, context: Any, builder: Any, array_type: Any, array: Any, start: Any, size: Any
    ) -> None:
        self._builder = builder
        self.element = context.get_data_type(array_type.dtype)
        struct = context.make_array(array_type)(context, builder, array)
        self._first = builder.gep(struct.data, [start])
        if context.enable_boundscheck:
            limit = builder.add(struct.nitems, _INDEX(1))
            outside = builder.or_(
                builder.icmp_unsigned(">=", start, limit),
                builder.icmp_unsigned(">=", builder.add(start, size), limit),
            )
            with builder.if_then(outside):
                context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))

    def load(self, offset: Any, width: int) -> Any:
        return self._builder.load(self._pointer(offset, width), align=1)

    def store(self, offset: Any, vector: Any) -> None:
        self._builder.store(vector, self._pointer(offset, vector.type.count), align=1)

    def _pointer(self, offset: Any, width: int) -> Any:
        vector_type = ir.VectorType(self.element, width)
        place = self._builder.gep(self._first, [offset])
        return self._builder.bitcast(place, vector_type.as_pointer())


def _cover(
    builder: Any,
    size: Any,
    widths: tuple[int, ...],
    emit: Callable[[Any, int], None],
    may_be_long: bool = True,
) -> None:
    """Emit `emit(offset, width)` over a run, with the widest vectors that fit in it.

    The last vector overlaps the one before, so there is no tail, and a short run needs no loop.
    """
    if not widths:
        return
    width = _INDEX(widths[0])
    with builder.if_else(builder.icmp_signed(">=", size, width)) as (fits, too_short):
        with fits:
            last = builder.sub(size, width)
            emit(_INDEX(0), widths[0])
            if may_be_long:
                with cgutils.for_range_slice(builder, width, last, width) as (offset, _):
                    emit(offset, widths[0])
                    _keep_loop_plain(builder)
            with builder.if_then(builder.icmp_signed(">", last, _INDEX(0))):
                emit(last, widths[0])
        with too_short:
            _cover(builder, size, widths[1:], emit, may_be_long=False)


def _keep_loop_plain(builder: Any) -> None:
    """An empty instruction that stops LLVM from unrolling a loop of a few rounds."""
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)


def _splat(builder: Any, value: Any, width: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, 1)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), width)(None))


def _flags(builder: Any, members: Any, offset: Any, width: int) -> Any:
    low_bits = builder.trunc(builder.lshr(members, offset), ir.IntType(width))
    return builder.bitcast(low_bits, ir.VectorType(ir.IntType(1), width))


def _widths(array_type: Any) -> tuple[int, ...]:
    return _FLOAT_WIDTHS if array_type.dtype == types.float32 else _BYTE_WIDTHS


def _define_put_members(_typing: Any, out: Any, _start: Any, _size: Any, _members: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array, start, size, members = arguments
        run = _Span(context, builder, out, array, start, size)

        def emit(offset: Any, width: int) -> None:
            vector = ir.VectorType(run.element, width)
            flags = _flags(builder, members, offset, width)
            run.store(offset, builder.select(flags, vector([1] * width), vector(None)))

        _cover(builder, size, _widths(out), emit)

    return types.void(out, types.int64, types.int64, types.int64), generate


def _define_put_fractions(
    _typing: Any, out: Any, _start: Any, _packed: Any, masks: Any, wholes: Any
) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array, start, packed, mask_array, whole_array = arguments
        zero, four = _INDEX(0), _INDEX(4)
        chosen = _Span(context, builder, masks, mask_array, zero, four).load(zero, 4)
        divisors = _Span(context, builder, wholes, whole_array, zero, four).load(zero, 4)
        parts = builder.sitofp(builder.and_(_splat(builder, packed, 4), chosen), divisors.type)
        _Span(context, builder, out, array, start, four).store(zero, builder.fdiv(parts, divisors))

    return types.void(out, types.int64, types.int32, masks, wholes), generate


def _define_put_chosen(
    _typing: Any, out: Any, _start: Any, _size: Any, values: Any, _members: Any
) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array, start, size, source_array, members = arguments
        run = _Span(context, builder, out, array, start, size)
        source = _Span(context, builder, values, source_array, _INDEX(0), size)

        def emit(offset: Any, width: int) -> None:
            loaded, flags = source.load(offset, width), _flags(builder, members, offset, width)
            run.store(offset, builder.select(flags, loaded, loaded.type(None)))

        _cover(builder, size, _widths(out), emit)

    return types.void(out, types.int64, types.int64, values, types.int64), generate


def _define_put_values(_typing: Any, out: Any, _start: Any, _size: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array, start, size, source_array = arguments
        run = _Span(context, builder, out, array, start, size)
        source = _Span(context, builder, values, source_array, _INDEX(0), size)
        _cover(builder, size, _widths(out), lambda at, width: run.store(at, source.load(at, width)))

    return types.void(out, types.int64, types.int64, values), generate


def _define_put_at_most(
    _typing: Any, out: Any, _start: Any, _size: Any, values: Any, _limit: Any
) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array, start, size, source_array, limit = arguments
        run = _Span(context, builder, out, array, start, size)
        source = _Span(context, builder, values, source_array, _INDEX(0), size)

        def emit(offset: Any, width: int) -> None:
            loaded = source.load(offset, width)
            flags = builder.icmp_signed("<=", loaded, _splat(builder, limit, width))
            run.store(offset, builder.zext(flags, loaded.type))

        _cover(builder, size, _BYTE_WIDTHS, emit)

    return types.void(out, types.int64, types.int64, values, types.int8), generate


def _define_allowed_from(_typing: Any, mask: Any, _start: Any, _size: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        array, start, size = arguments
        run = _Span(context, builder, mask, array, start, size)
        allowed = cgutils.alloca_once_value(builder, _INDEX(0))

        def emit(offset: Any, width: int) -> None:
            loaded = run.load(offset, width)
            flags = builder.icmp_signed("!=", loaded, loaded.type(None))
            found = builder.zext(builder.bitcast(flags, ir.IntType(width)), _INDEX)
            builder.store(builder.or_(builder.load(allowed), builder.shl(found, offset)), allowed)

        _cover(builder, size, _BYTE_WIDTHS, emit, may_be_long=False)
        return builder.load(allowed)

    return types.int64(mask, types.int64, types.int64), generate


def _define_least_of_four(_typing: Any, first: Any, second: Any, values: Any, _weight: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero, four, words = _INDEX(0), _INDEX(4), ir.VectorType(ir.IntType(16), 4)
        one, other, small = (
            _Span(context, builder, kind, array, zero, four).load(zero, 4)
            for kind, array in zip(signature.args[:3], arguments[:3], strict=True)
        )
        weighted = builder.mul(builder.zext(small, words), _splat(builder, arguments[3], 4))
        kind = ir.FunctionType(words.element, [words])
        least = cgutils.get_or_insert_function(builder.module, kind, _LEAST_OF_FOUR)
        sums = builder.add(builder.add(one, other), weighted)
        return builder.zext(builder.call(least, [sums]), _INDEX)

    return types.int64(first, second, values, types.uint16), generate


def _define_disjoint_of_four(_typing: Any, sets: Any, _start: Any, _members: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        array, start, members = arguments
        loaded = _Span(context, builder, sets, array, start, _INDEX(4)).load(_INDEX(0), 4)
        common = builder.and_(loaded, _splat(builder, members, 4))
        flags = builder.icmp_signed("==", common, common.type(None))
        return builder.ctpop(builder.zext(builder.bitcast(flags, ir.IntType(4)), _INDEX))

    return types.int64(sets, types.int64, types.int32), generate


def _define_short_list(_typing: Any) -> Any:
    kind = types.Array(types.int64, 1, "C")

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        array, step = context.make_array(kind)(context, builder), _INDEX(8)
        data = cgutils.alloca_once(builder, _INDEX, SHORT_LIST)
        context.populate_array(
            array,
            data=data,
            shape=[_INDEX(SHORT_LIST)],
            strides=[step],
            itemsize=step,
            meminfo=None,
        )
        return array._getvalue()

    return kind(), generate


#: Room for `SHORT_LIST` numbers, on the stack of the function that calls this.
short_list: Callable[[], Ints] = intrinsic(_define_short_list)
#: (out, start, size, members): 1 for each member of a bit set, and 0 for the others.
put_members: Callable[[Observations | Masks, int, int, int], None] = intrinsic(_define_put_members)
#: (out, start, size, values): a copy of the first `size` values.
put_values: Callable[[Observations, int, int, Floats], None] = intrinsic(_define_put_values)
#: (out, start, packed, masks, wholes): four fractions, each some bits of an int32 over a whole.
put_fractions: Callable[[Observations, int, int, Ints, Floats], None] = intrinsic(
    _define_put_fractions
)
#: (out, start, size, values, members): a copy for members, and 0 for the others.
put_chosen: Callable[[Observations, int, int, Floats, int], None] = intrinsic(_define_put_chosen)
#: (out, start, size, values, limit): 1 for each int8 value that is at most the limit.
put_at_most: Callable[[Masks, int, int, Ints, int], None] = intrinsic(_define_put_at_most)
#: (mask, start, size): up to `MASK_CHUNK` values of a mask, as a bit set.
allowed_from: Callable[[Masks, int, int], int] = intrinsic(_define_allowed_from)
#: (first, second, values, weight): the least first + second + weight × value, of uint16 but for
#: the uint8 values.
least_of_four: Callable[[Ints, Ints, Ints, int], int] = intrinsic(_define_least_of_four)
#: (sets, start, members): how many of four int32 bit sets have none of these members.
disjoint_of_four: Callable[[Ints, int, int], int] = intrinsic(_define_disjoint_of_four)
