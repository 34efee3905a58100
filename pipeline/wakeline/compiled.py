"""Numba's decorators with this project's defaults, keeping each function's signature for the type checker."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from wakeline.kernel_cache import KernelCache

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = Any  # a number or an array; the annotation cannot follow broadcasting

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel_with(*, cache: bool = True, **options: Any) -> Callable[[Function], Function]:
    """Return `kernel` with further `numba.njit` options."""

    def decorate(function: Function) -> Function:
        compiled = numba.njit(**{"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options})(function)
        if cache:
            compiled._cache = KernelCache(function)
        return cast(Function, compiled)

    return decorate


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk."""
    return kernel_with()(function)


def formula(function: Function) -> Function:
    """Leave a function as plain NumPy for Python callers, and let kernels call it too."""
    return cast(Function, register_jitable(error_model="numpy")(function))


_LEAN: dict[str, Any] = {"_nrt": False, "fastmath": {"contract", "arcp", "nsz"}}
# For kernels that allocate nothing. Without reference counts they compile sooner and call each other for free.
lean_kernel = kernel_with(**_LEAN)
# For those that only other kernels call, which need no wrapper and are cached within their callers.
inner_kernel = kernel_with(**_LEAN, cache=False, no_cpython_wrapper=True)
# For those on the hottest paths, where passing the arguments would cost as much as the work.
inlined_kernel = kernel_with(**_LEAN, cache=False, no_cpython_wrapper=True, forceinline=True)
