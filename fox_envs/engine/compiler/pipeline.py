"""Numba's compiler, made to optimise a kernel once, as a whole.

Left to itself, it optimises each helper and turns it into machine code, and does both again in
every function that the helper is inlined into. Only the kernel's machine code is ever run.
"""

import contextlib
import gc
from collections.abc import Iterator
from typing import Any

from llvmlite.binding import Linkage
from numba import _dynfunc
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

_helper_results: dict[tuple[Any, ...], Any] = {}


class _Code(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout

    def _link_callees(self, module: Any, linkage: Linkage) -> None:
        """Add all that this code calls, at any depth, once each."""
        found, own = [self], {function.name for function in _defined(module)}
        for caller in found:
            if isinstance(caller, _Code):
                found += [
                    each for each in dict.fromkeys(caller._linking_libraries) if each not in found
                ]
        # Numba's own functions come last, since the linker takes only those that are called.
        for callee in found[1:]:
            if isinstance(callee, _Code):
                module.link_in(callee._final_module, preserve=True)
        for callee in found[1:]:
            if not isinstance(callee, _Code):
                module.link_in(callee._get_module_for_linking(), preserve=True)
        for function in _defined(module):
            if function.name not in own:
                function.linkage = linkage


class _HelperCode(_Code):
    def add_ir_module(self, module: Any) -> None:
        # LLVM would inline a `separate` helper that has only one caller.
        for function in _defined(module):
            if "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """For a caller that is no kernel, such as a user's `numba.njit`."""
        module = self._final_module.clone()
        self._link_callees(module, Linkage.linkonce_odr)
        return module


class _KernelCode(_Code):
    def finalize(self) -> None:
        self._link_callees(self._final_module, Linkage.internal)
        self._linking_libraries.clear()
        JITCodeLibrary._optimize_functions(self, self._final_module)
        super().finalize()


def _defined(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


class _Compiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        # The first fuses operations that allocate, and the second is for nested functions.
        needless = {NopythonRewrites}
        if not any(hasattr(each, "co_code") for each in self.state.func_id.code.co_consts):
            needless.add(InlineClosureLikes)
        pipeline.passes = [step for step in pipeline.passes if step[0] not in needless]
        pipeline.finalize()
        return [pipeline]


class HelperCompiler(_Compiler):
    def compile_extra(self, function: Any) -> Any:
        state = self.state
        # Numba would compile it again for a caller with other options.
        key = function, tuple(state.args), state.flags.get_mangle_string()
        if key not in _helper_results:
            state.library = _HelperCode(state.targetctx.codegen(), function.__qualname__)
            state.targetctx = state.targetctx.subtarget(get_executable=_handle)
            # Numba refuses to add its timings to one result twice.
            _helper_results[key] = super().compile_extra(function)._replace(metadata=None)
        return _helper_results[key]


def _handle(code: _HelperCode, description: Any, environment: Any) -> Any:
    """Numba knows a helper by an entry point for Python, which has no address."""
    module, name = description.lookup_module(), description.qualname
    return _dynfunc.make_function(module, name, "", 0, environment, (code,))


@contextlib.contextmanager
def _no_collecting() -> Iterator[None]:
    """Most of the objects that compiling makes live on, so a search for garbage finds little."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class KernelCompiler(_Compiler):
    @_no_collecting()
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)  # which imports the rest of Numba

    @_no_collecting()
    def compile_extra(self, function: Any) -> Any:
        code = self.state.library = _KernelCode(self.state.targetctx.codegen(), function.__name__)
        code.enable_object_caching()
        result = super().compile_extra(function)
        # A helper that prints needs its Python objects.
        for environment in result._find_referenced_environments():
            code.codegen.set_env(environment.env_name, environment)
        return result
