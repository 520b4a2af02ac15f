"""Just-in-time compilation of inner loops with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def jit_compile(function: Function) -> Function:
    """Return `function` compiled on first call and cached on disk. The compiled code releases the GIL.

    NumPy's error model and floating-point contraction allow LLVM to vectorize the loops.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})(function))
