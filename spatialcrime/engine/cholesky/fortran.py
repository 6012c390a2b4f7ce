"""SciPy's BLAS and LAPACK, called from numba on parts of an array. Linked by name, so callers can be cached."""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

LOWER = LEFT = np.uint8(ord("L"))
RIGHT, PLAIN, TRANSPOSED = (np.uint8(ord(letter)) for letter in "RNT")


def _routine(library: str, name: str) -> Any:
    """It takes one tuple of Fortran's arguments. An array stands for its first element's address."""
    symbol, pointer = f"spatialcrime_{name}", cgutils.voidptr_t
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = []
        for kind, value in zip(signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True):
            if isinstance(kind, types.Array):
                addresses.append(context.make_array(kind)(context, builder, value).data)
            else:
                is_count = kind in types.signed_domain
                narrowed = context.cast(builder, value, kind, types.intc) if is_count else value
                addresses.append(cgutils.alloca_once_value(builder, narrowed))
        shape = ir.FunctionType(ir.VoidType(), [pointer] * len(addresses))
        routine = cgutils.get_or_insert_function(builder.module, shape, symbol)
        builder.call(routine, [builder.bitcast(address, pointer) for address in addresses])
        return context.get_dummy_value()

    return intrinsic(lambda _, arguments: (types.void(arguments), generate))


dgemm, dsymm, dsyrk, dtrmm = (_routine("blas", name) for name in ("dgemm", "dsymm", "dsyrk", "dtrmm"))
dpotrf, dtrtri, dlauum = (_routine("lapack", name) for name in ("dpotrf", "dtrtri", "dlauum"))
