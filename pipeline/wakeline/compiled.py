"""Numba's decorators with this project's defaults, keeping each function's signature for the type checker."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from wakeline.kernel_cache import KernelCache
from wakeline.kernel_compiler import Kernel

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = Any  # a number or an array; the annotation cannot follow broadcasting

Function = TypeVar("Function", bound=Callable[..., Any])
_USUAL: dict[str, Any] = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel_with(*, cache: bool = True, **options: Any) -> Callable[[Function], Function]:
    """Return `kernel` with further `numba.njit` options."""

    def decorate(function: Function) -> Function:
        compiled = Kernel(function, targetoptions=_USUAL | options)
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


# For kernels that only other kernels call. They need no wrapper for Python, and are cached within their callers.
_INNER: dict[str, Any] = {"cache": False, "no_cpython_wrapper": True}
subkernel = kernel_with(**_INNER)

_LEAN: dict[str, Any] = {"_nrt": False, "fastmath": {"contract", "arcp", "nsz"}}
# For kernels that allocate nothing. Without reference counts they compile sooner and call each other for free.
lean_kernel = kernel_with(**_LEAN)
inner_kernel = kernel_with(**_LEAN, **_INNER)
# For those on the hottest paths, where passing the arguments would cost as much as the work.
inlined_kernel = kernel_with(**_LEAN, **_INNER, forceinline=True)
