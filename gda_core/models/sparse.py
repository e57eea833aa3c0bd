"""Sparse matrices that multiply quickly, forwards and backwards."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import scipy.sparse
import torch
from scipy.sparse._sparsetools import coo_tocsr
from torch import Tensor
from torch.nn.functional import embedding_bag

from gda_core.data.topology import offsets
from gda_core.models.upload import uploaded

# Up to about this many cells, a dense product costs less than starting a sparse one.
DENSE_CELLS = 20_000


@dataclass(frozen=True)
class _Rows:
    """Compressed rows. Summing them as embedding bags beats torch's sparse product."""

    starts: Tensor
    columns: Tensor
    values: Tensor | None
    """None if all are 1."""
    shape: tuple[int, int]


@dataclass(frozen=True)
class SparseMatrix:
    """Gradients reach only the dense factor."""

    matrix: Tensor | _Rows
    transpose: Tensor | _Rows | None = None
    """None when the matrix is small, and stored dense."""

    @classmethod
    def of(
        cls,
        rows: np.ndarray,
        columns: np.ndarray,
        values: np.ndarray | None,
        shape: tuple[int, int],
        like: Tensor,
        symmetric: bool = False,
        tidy: bool = True,
    ) -> "SparseMatrix":
        """Entries with the same row and column add up, and values of None are all 1.

        Without `tidy` the entries may stay apart and unsorted, which is quicker to build.
        """
        height, width = shape
        if height * width <= DENSE_CELLS:
            cells = np.bincount(rows * width + columns, values, height * width)
            return cls(uploaded(cells.reshape(shape), like.device, like.dtype))
        rows, columns = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
        if not tidy:
            loose = _grouped(rows, columns, values, shape, like)
            return cls(
                loose,
                loose if symmetric else _grouped(columns, rows, values, (width, height), like),
            )
        values = np.ones(len(rows), np.float32) if values is None else values
        compressed = scipy.sparse.coo_array((values, (rows, columns)), shape=shape).tocsr()
        matrix = _to_torch(compressed.indptr, compressed.indices, compressed.data, width, like)
        if symmetric:
            return cls(matrix, matrix)
        flipped = compressed.tocsc()
        return cls(matrix, _to_torch(flipped.indptr, flipped.indices, flipped.data, height, like))

    @classmethod
    def summing(cls, groups: np.ndarray, count: int, like: Tensor) -> "SparseMatrix":
        """(count, items): adds up the items of each group. Quicker to build than by `of`."""
        items = np.arange(len(groups) + 1)
        if count * len(groups) <= DENSE_CELLS:
            return cls.of(groups, items[:-1], None, (count, len(groups)), like)
        # NumPy sorts short integers in linear time.
        members = groups.astype(np.min_scalar_type(count)).argsort(kind="stable")
        starts = offsets(np.bincount(groups, minlength=count))
        matrix = _to_torch(starts, members, None, len(groups), like)
        return cls(matrix, _to_torch(items, groups, None, count, like))

    @classmethod
    def summing_runs(cls, starts: np.ndarray, groups: np.ndarray, like: Tensor) -> "SparseMatrix":
        """`summing` for items that are sorted by group, given where each group starts."""
        count, items = len(starts) - 1, np.arange(len(groups) + 1)
        if count * len(groups) <= DENSE_CELLS:
            return cls.summing(groups, count, like)
        matrix = _to_torch(starts, items[:-1], None, len(groups), like)
        return cls(matrix, _to_torch(items, groups, None, count, like))

    @classmethod
    def summing_on_device(cls, starts: Tensor, groups: Tensor) -> "SparseMatrix":
        """`summing_runs`, from tensors."""
        shape, items = (
            (len(starts) - 1, len(groups)),
            torch.arange(len(groups) + 1, device=groups.device),
        )
        return cls(_Rows(starts, items[:-1], None, shape), _Rows(items, groups, None, shape[::-1]))

    def transposed(self) -> "SparseMatrix":
        if self.transpose is None:
            return SparseMatrix(cast(Tensor, self.matrix).T)
        return SparseMatrix(self.transpose, self.matrix)

    def __matmul__(self, dense: Tensor) -> Tensor:
        if self.transpose is None:
            return cast(Tensor, self.matrix) @ dense
        if not dense.requires_grad:
            return _times(cast(_Rows, self.matrix), dense)
        return _Product.apply(self.matrix, self.transpose, dense)


def _grouped(
    rows: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray | None,
    shape: tuple[int, int],
    like: Tensor,
) -> _Rows:
    """SciPy's private counting sort. With its public calls, DropEdge trains 13% more slowly."""
    carried = np.ones(len(rows), bool) if values is None else values
    starts, places, moved = (
        np.empty(shape[0] + 1, np.int32),
        np.empty_like(rows),
        np.empty_like(carried),
    )
    coo_tocsr(*shape, len(rows), rows, columns, carried, starts, places, moved)
    return _to_torch(starts, places, None if values is None else moved, shape[1], like)


def _to_torch(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray | None, width: int, like: Tensor
) -> _Rows:
    """Values of None are all 1."""
    places = [
        uploaded(array.astype(np.int32, copy=False), like.device) for array in (starts, columns)
    ]
    shape = (len(starts) - 1, width)
    if values is None or (values == 1).all():
        return _Rows(places[0], places[1], None, shape)
    return _Rows(places[0], places[1], uploaded(values, like.device, like.dtype), shape)


def _summed_rows(dense: Tensor, starts: Tensor, columns: Tensor, weights: Tensor | None) -> Tensor:
    """The product of compressed rows with `dense`. Nothing here may need a gradient."""
    return embedding_bag(
        columns,
        dense.contiguous(),
        starts,
        mode="sum",
        per_sample_weights=weights,
        include_last_offset=True,
    )


def _times(matrix: _Rows, dense: Tensor) -> Tensor:
    return _summed_rows(dense, matrix.starts, matrix.columns, matrix.values)


class _Product(torch.autograd.Function):
    """Uses the stored transpose, which torch would rebuild in every backward pass.

    The backward pass is the same product again, so second derivatives work too.
    """

    @staticmethod
    def forward(context: Any, matrix: _Rows, transpose: _Rows, dense: Tensor) -> Tensor:
        context.pair = (transpose, matrix)
        return _times(matrix, dense.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, _Product.apply(*context.pair, gradient)


@dataclass(frozen=True)
class Pattern:
    """Where a square matrix has entries. Their values come with each product, and get gradients.

    torch's own backward pass into the values of a sparse matrix takes quadratic time and memory.
    """

    rows: Tensor
    columns: Tensor
    size: int

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        return _PatternProduct.apply(self, values, dense)

    def matrix(self, values: Tensor, symmetric: bool) -> SparseMatrix:
        """For values that need no gradient."""
        matrix = self._rows(values)
        return SparseMatrix(matrix, matrix if symmetric else self.transposed._rows(values))

    def _rows(self, values: Tensor) -> _Rows:
        order, starts, columns = self.compressed
        return _Rows(starts, columns, values.index_select(0, order), (self.size, self.size))

    @cached_property
    def with_diagonal(self) -> "Pattern":
        """The diagonal's entries come last."""
        each = torch.arange(self.size, device=self.rows.device)
        return Pattern(torch.cat([self.rows, each]), torch.cat([self.columns, each]), self.size)

    @cached_property
    def transposed(self) -> "Pattern":
        return Pattern(self.columns, self.rows, self.size)

    @cached_property
    def compressed(self) -> tuple[Tensor, Tensor, Tensor]:
        """The entries' order by row, where each row starts in it, and their columns."""
        rows, order = self.rows.sort(stable=True)
        starts = torch.searchsorted(rows, torch.arange(self.size + 1, device=rows.device))
        return order, starts, self.columns.index_select(0, order)


class _PatternProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
        context.pattern = pattern
        context.save_for_backward(values, dense)
        order, starts, columns = pattern.compressed
        return _summed_rows(dense.detach(), starts, columns, values.detach().index_select(0, order))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        pattern, (values, dense) = context.pattern, context.saved_tensors
        of_values = of_dense = None
        if context.needs_input_grad[1]:
            ends = gradient.index_select(0, pattern.rows), dense.index_select(0, pattern.columns)
            of_values = torch.linalg.vecdot(*ends)
        if context.needs_input_grad[2]:
            of_dense = pattern.transposed.times(values, gradient)
        return None, of_values, of_dense
