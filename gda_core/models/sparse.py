"""A constant sparse matrix that multiplies quickly, forwards and backwards."""

import warnings
from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

# Up to about this many cells, a dense product costs less than starting a sparse one.
DENSE_CELLS = 20_000

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta", UserWarning)


class SparseMatrix:
    """Entries with the same row and column add up. Gradients reach only the dense factor."""

    def __init__(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        values: np.ndarray,
        shape: tuple[int, int],
        like: Tensor,
        symmetric: bool = False,
    ) -> None:
        places = (rows.astype(np.int32), columns.astype(np.int32))
        entries = scipy.sparse.coo_array((values, places), shape=shape)
        self._transpose: Tensor | None = None
        if shape[0] * shape[1] <= DENSE_CELLS:
            self._matrix = torch.from_numpy(entries.toarray()).to(like)
        else:
            compressed = entries.tocsr()
            self._matrix = _to_torch(compressed, like)
            self._transpose = self._matrix if symmetric else _to_torch(compressed.T.tocsr(), like)

    def __matmul__(self, dense: Tensor) -> Tensor:
        if self._transpose is None:
            return self._matrix @ dense
        return _Product.apply(self._matrix, self._transpose, dense)


def _to_torch(matrix: scipy.sparse.csr_array, like: Tensor) -> Tensor:
    return torch.sparse_csr_tensor(
        torch.from_numpy(matrix.indptr).to(like.device),
        torch.from_numpy(matrix.indices).to(like.device),
        torch.from_numpy(matrix.data).to(like),
        matrix.shape,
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
