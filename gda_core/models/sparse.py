"""A constant sparse matrix that multiplies quickly, forwards and backwards."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from gda_core.data.topology import offsets

# Up to about this many cells, a dense product costs less than starting a sparse one.
DENSE_CELLS = 20_000

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta", UserWarning)


@dataclass(frozen=True)
class SparseMatrix:
    """Gradients reach only the dense factor."""

    matrix: Tensor
    transpose: Tensor | None = None
    """None when the matrix is small, and stored dense."""

    @classmethod
    def of(
        cls,
        rows: np.ndarray,
        columns: np.ndarray,
        values: np.ndarray,
        shape: tuple[int, int],
        like: Tensor,
        symmetric: bool = False,
        dense_cells: int = DENSE_CELLS,
    ) -> "SparseMatrix":
        """Entries with the same row and column add up."""
        height, width = shape
        if height * width <= dense_cells:
            cells = np.bincount(rows * width + columns, values, height * width)
            return cls(torch.from_numpy(cells.reshape(shape)).to(like))
        places = (rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False))
        compressed = scipy.sparse.coo_array((values, places), shape=shape).tocsr()
        matrix = _to_torch(compressed.indptr, compressed.indices, compressed.data, width, like)
        if symmetric:
            return cls(matrix, matrix)
        flipped = compressed.tocsc()
        return cls(matrix, _to_torch(flipped.indptr, flipped.indices, flipped.data, height, like))

    @classmethod
    def summing(cls, groups: np.ndarray, count: int, like: Tensor) -> "SparseMatrix":
        """(count, items): adds up the items of each group. Quicker to build than by `of`."""
        items, ones = np.arange(len(groups) + 1), np.ones(len(groups), np.float32)
        if count * len(groups) <= DENSE_CELLS:
            return cls.of(groups, items[:-1], ones, (count, len(groups)), like)
        # NumPy sorts short integers in linear time.
        members = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")
        starts = offsets(np.bincount(groups, minlength=count))
        matrix = _to_torch(starts, members, ones, len(groups), like)
        return cls(matrix, _to_torch(items, groups, ones, count, like))

    def transposed(self) -> "SparseMatrix":
        if self.transpose is None:
            return SparseMatrix(self.matrix.T)
        return SparseMatrix(self.transpose, self.matrix)

    def __matmul__(self, dense: Tensor) -> Tensor:
        if self.transpose is None:
            return self.matrix @ dense
        return _Product.apply(self.matrix, self.transpose, dense)


def _to_torch(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, width: int, like: Tensor
) -> Tensor:
    return torch.sparse_csr_tensor(
        torch.from_numpy(starts).to(like.device, torch.int32),
        torch.from_numpy(columns).to(like.device, torch.int32),
        torch.from_numpy(values).to(like),
        (len(starts) - 1, width),
        device=like.device,
        check_invariants=False,
    )


class _Product(torch.autograd.Function):
    """Uses the stored transpose, which torch would rebuild in every backward pass.

    The backward pass is the same product again, so second derivatives work too.
    """

    @staticmethod
    def forward(context: Any, matrix: Tensor, transpose: Tensor, dense: Tensor) -> Tensor:
        context.pair = (transpose, matrix)
        product = dense.new_empty(matrix.shape[0], dense.shape[1])
        return torch.addmm(product, matrix, dense.contiguous(), beta=0, out=product)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, _Product.apply(*context.pair, gradient)
