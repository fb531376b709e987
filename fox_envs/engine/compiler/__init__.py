"""How Python functions become machine code.

- `@compiled` marks a helper, which is inlined into its compiled callers.
- `@separate` marks a helper with a hot loop of its own, which gets all the registers.
- `@summing` marks a helper whose floating-point sums may be regrouped for speed.
- `@hook` declares a function that each game supplies with `@implements`.
- `@kernel` marks a loop that Python calls. It is compiled for each game and cached on disk.
"""

import functools
import inspect
import types
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

import numba
import numpy as np
from numba.extending import overload, register_jitable

from fox_envs.engine.compiler import kernel_cache
from fox_envs.engine.compiler.pipeline import HelperCompiler, KernelCompiler
from fox_envs.engine.records import GameTables
from fox_envs.errors import FoxError

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

# Compiled code allocates nothing, so it can do without reference counts, which would cost an atomic
# operation for every row of an array that it looks at.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SEPARATE = {**_OPTIONS, "pipeline_class": HelperCompiler}
_INLINED = {**_SEPARATE, "forceinline": True}

_helpers: set[Callable[..., Any]] = set()
_implementations: dict[Callable[..., Any], dict[Any, Callable[..., Any]]] = {}
_uncropped: dict[Any, Any] = {}


def compiled(function: F) -> F:
    register_jitable(**_INLINED)(function)
    _helpers.add(function)
    return function


def separate(function: F) -> F:
    register_jitable(**_SEPARATE)(function)
    _helpers.add(function)
    return function


def summing(function: F) -> F:
    """A helper whose sums may be regrouped, so that they run on machine vectors."""
    register_jitable(**_INLINED, fastmath={"reassoc", "contract"})(function)
    _helpers.add(function)
    return function


def hook(declaration: F) -> F:
    """Compiled calls go to the implementation for the type of their first argument, the tables."""
    by_tables = _implementations[declaration] = {}

    def choose(*arguments: Any) -> Callable[..., Any] | None:
        return by_tables.get(_uncropped.get(arguments[0], arguments[0]))

    return by_type(choose)(declaration)


def implements(declaration: Callable[..., Any], tables: type[GameTables]) -> Callable[[F], F]:
    def register(function: F) -> F:
        _implementations[declaration][numba.from_dtype(tables.dtype())] = function
        return compiled(function)

    return register


def share_hooks(cropped: np.dtype[np.void], tables: type[GameTables]) -> None:
    """Let a game's hooks take its tables with shorter arrays."""
    _uncropped[numba.from_dtype(cropped)] = numba.from_dtype(tables.dtype())


def by_type(choose: Callable[..., Callable[..., Any] | None]) -> Callable[[F], F]:
    """For a helper whose body `choose` picks, from the Numba types of its arguments."""

    def declare(declaration: F) -> F:
        overload(declaration, jit_options=_INLINED, strict=False)(choose)
        return declaration

    return declare


class Kernel(Generic[P, R]):
    """A loop over arrays. Compiled code checks no bounds, so its callers validate for it."""

    def __init__(self, function: Callable[P, R]) -> None:
        self._function: Any = function
        self._by_owner: dict[tuple[type | None, str], Callable[P, R]] = {}
        self._entry_points: dict[tuple[type, str], Callable[P, R]] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run a kernel that uses no game's code."""
        return self.of(None)(*args, **kwargs)

    def of(self, game_type: type | None, form: str = "") -> Callable[P, R]:
        """This kernel for one game. `form` names the layout of its tables, if they are cropped."""
        if (game_type, form) not in self._by_owner:
            self._by_owner[game_type, form] = self._dispatcher(game_type, form)
        return self._by_owner[game_type, form]

    def direct(self, game_type: type, form: str = "") -> Callable[P, R]:
        """The same, a microsecond quicker: every call must have the types of the first."""
        known = self._entry_points.get((game_type, form))
        return known or functools.partial(self._enter, game_type, form)

    def _enter(self, game_type: type, form: str, *arguments: Any) -> Any:
        dispatcher: Any = self.of(game_type, form)
        entry_point = dispatcher.compile(tuple(map(numba.typeof, arguments)))
        self._entry_points[game_type, form] = entry_point
        return entry_point(*arguments)

    def _dispatcher(self, game_type: type | None, form: str) -> Callable[P, R]:
        if numba.config.DISABLE_JIT:
            raise FoxError(
                "the games exist only as compiled code, so they cannot run with NUMBA_DISABLE_JIT; "
                "unset it or set it to 0"
            )
        original = self._function
        owners = [GameTables, game_type or GameTables, *_with_helpers(original)]
        renamed = types.FunctionType(original.__code__, original.__globals__, original.__name__)
        # A name for each game keeps processes that compile at once from writing to one index.
        label = (game_type.__name__ if game_type else "any") + form
        renamed.__qualname__ = f"{original.__name__}_{label}_{kernel_cache.digest(owners)}"
        dispatcher: Callable[P, R] = numba.njit(
            nogil=True, pipeline_class=KernelCompiler, **_OPTIONS
        )(renamed)
        kernel_cache.attach(dispatcher)
        return dispatcher


kernel = Kernel


def _with_helpers(function: Any) -> set[Any]:
    """A function, and the compiled helpers that it calls by name, at any depth."""
    found = [function]
    for caller in found:
        # These are also the names of attributes, so a helper can seem to call itself.
        named = (caller.__globals__.get(name) for name in caller.__code__.co_names)
        helpers = {each for each in named if inspect.isfunction(each) and each in _helpers}
        found += helpers.difference(found)
    return set(found)
