"""Three processor instructions that numba does not offer. LLVM finds each machine's own form.

They are built into the kernels that use them: clear the compilation cache after changing one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT = ir.IntType(32)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [at])


@intrinsic  # type: ignore[untyped-decorator]
def popcount(_context: Any, word: Any) -> Any:
    """The number of set bits."""
    return types.uint64(types.uint64), lambda _c, builder, _s, values: builder.ctpop(values[0])


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_context: Any, array: Any, at: Any) -> Any:
    """Start loading `array[at]` into the cache. It is only a hint, so any index is safe."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _address(context, builder, signature.args[0], *values)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [builder.bitcast(pointer, cgutils.voidptr_t), _INT(0), _INT(3), _INT(1)])
        return context.get_dummy_value()

    return types.void(array, types.uint64), build


@intrinsic  # type: ignore[untyped-decorator]
def add_after(_context: Any, tree: Any, at: Any, amount: Any) -> Any:
    """Add `amount` to the entries after `at` in its aligned node of 16, in one vector step."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, slots = ir.VectorType(values[2].type, 16), ir.VectorType(_INT, 16)

        def repeat(value: Any, kind: Any) -> Any:
            first = builder.insert_element(kind(ir.Undefined), value, _INT(0))
            return builder.shuffle_vector(first, kind(ir.Undefined), slots(None))

        slot = builder.and_(values[1], values[1].type(15))
        node = _address(
            context, builder, signature.args[0], values[0], builder.sub(values[1], slot)
        )
        node = builder.bitcast(node, lanes.as_pointer())
        own = repeat(builder.trunc(slot, _INT), slots)
        after = builder.icmp_signed(">", slots(list(range(16))), own)
        step = builder.select(after, repeat(values[2], lanes), lanes(None))
        add = builder.fadd if isinstance(tree.dtype, types.Float) else builder.add
        builder.store(add(builder.load(node, align=4), step), node, align=4)
        return context.get_dummy_value()

    return types.void(tree, types.uint64, tree.dtype), build
