"""Numba's compiler, spared the work that a deep tree of small functions would make it repeat.

Numba optimises every function and makes machine code of it, and then does both again in each caller. Here that is
done once, in the kernel that Python calls, as in link-time optimisation.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import binding as llvm
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher


class Kernel(CPUDispatcher):  # type: ignore[misc]
    """What `numba.njit` would make of a function."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile a function again for each constant that it is passed. LLVM folds those anyway.
        named = {name: types.unliteral(each) for name, each in kws.items()}
        return super().get_call_template(tuple(map(types.unliteral, args)), named)

    def compile(self, sig: Any) -> Any:
        with global_compiler_lock, _linking_late(self.targetctx.codegen()):
            return super().compile(sig)


@contextmanager
def _linking_late(codegen: Any) -> Iterator[None]:
    """Numba's lock is held, so other libraries' functions are compiled in the usual way."""
    usual, collecting = codegen._library_class, gc.isenabled()
    codegen._library_class = _Library
    gc.disable()  # the compiler makes millions of objects, and keeps most
    try:
        yield
    finally:
        codegen._library_class = usual
        if collecting:
            gc.enable()


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """One function's LLVM module."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        names = [each.name for each in _exported(self._final_module)]
        if any(name.startswith(("_ZN7cpython", "NRT_")) for name in names):  # a wrapper for Python, or Numba's runtime
            super()._optimize_final_module()
        else:
            self._keep_for_callers()

    def _keep_for_callers(self) -> None:
        """Set the code aside for linking, and leave none to make machine code of."""
        self._run("sroa", "simplify_cfg")  # cheap, and shrinks what each caller copies
        self._shared_module = self._final_module.clone()
        for module, linkage in ((self._shared_module, "linkonce_odr"), (self._final_module, "internal")):
            for function in _exported(module):
                function.linkage = linkage
        self._run("global_dead_code_eliminate")

    def _run(self, *names: str) -> None:
        passes = llvm.create_new_module_pass_manager()
        for name in names:
            getattr(passes, f"add_{name}_pass")()
        passes.run(self._final_module, self._codegen._pass_builder(opt=0))


def _exported(module: Any) -> list[Any]:
    return [each for each in module.functions if not each.is_declaration and each.linkage == llvm.Linkage.external]
