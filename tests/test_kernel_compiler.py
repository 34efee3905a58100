import gc

import numba
import numpy as np
import pytest
from numba.core.errors import TypingError

from wakeline.compiled import formula, kernel_with, subkernel

uncached = kernel_with(cache=False)


def test_a_callee_is_compiled_once_whatever_constants_it_is_given():
    scaled = subkernel(lambda value, times: value * times)
    assert uncached(lambda value: scaled(value, 2) + scaled(value, times=5))(3.0) == 21.0
    assert len(scaled.signatures) == 1


def test_a_callee_can_allocate_and_raise():
    @subkernel
    def ramp(count):
        if count < 0:
            raise ValueError("too few")
        return np.arange(count)

    total = uncached(lambda count: ramp(count).sum())
    assert total(5) == 10
    with pytest.raises(ValueError, match="too few"):
        total(-1)


def test_a_users_own_numba_code_can_call_what_a_kernel_compiled_first():
    @formula
    def middle(values):
        return np.median(values)

    values = np.array([9.0, 1.0, 4.0])
    assert uncached(lambda values: middle(values))(values) == 4.0
    assert numba.njit(lambda values: middle(values) + np.median(values))(values) == 8.0


def test_a_kernel_that_does_not_compile_leaves_the_collector_running():
    with pytest.raises(TypingError):
        uncached(lambda value: value.nothing)(1.0)
    assert gc.isenabled()
