"""Products of a tall matrix and a small one on the CPU, outside autograd.

With AVX-512, NumPy's BLAS has a kernel for small products that copies nothing. Feeding it a few
rows at a time beats one large product in torch. Without that kernel it is a quarter slower.
"""

import numpy as np
import torch
from torch import Tensor

# Up to this many multiplications, OpenBLAS keeps a product on one thread.
SMALL = 2**18
FEWEST_ROWS = 64
HAS_KERNEL = torch.backends.cpu.get_cpu_capability() == "AVX512"


def times(tall: Tensor, small: Tensor) -> Tensor:
    """`tall @ small`."""
    (height, inner), width = tall.shape, small.shape[1]
    if not (rows := _rows_per_part(height, inner * width)):
        return tall @ small
    left, right, end = tall.numpy(), np.ascontiguousarray(small.numpy()), height // rows * rows
    product = np.empty((height, width), left.dtype)
    np.matmul(left[:end].reshape(-1, rows, inner), right, product[:end].reshape(-1, rows, width))
    np.matmul(left[end:], right, product[end:])
    return torch.from_numpy(product)


def across(first: Tensor, second: Tensor) -> Tensor:
    """`first.T @ second`."""
    (height, one), other = first.shape, second.shape[1]
    if not (rows := _rows_per_part(height, one * other)):
        return first.T @ second
    left, right, end = first.numpy(), second.numpy(), height // rows * rows
    parts = left[:end].reshape(-1, rows, one).mT @ right[:end].reshape(-1, rows, other)
    return torch.from_numpy(parts.sum(axis=0) + left[end:].T @ right[end:])


def _rows_per_part(height: int, cells: int) -> int:
    """0 where torch is quicker: for few rows, wide layers, or several threads."""
    rows = SMALL // cells
    suits = HAS_KERNEL and FEWEST_ROWS <= rows <= height // 8 and torch.get_num_threads() == 1
    return rows if suits else 0
