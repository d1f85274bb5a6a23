"""Small tools for sparse and dense matrices."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

EPSILON = float(np.finfo(float).eps)
FULL_COLUMN = 1_000  # entries
MULTIPLICATIONS_AT_ONCE = 2e9  # Ctrl-C cannot stop a product, so a long one is made in parts.


def scatter(values: ArrayLike, rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> sparse.csr_array:
    """A sparse matrix from three arrays that broadcast together. Values in one place add up."""
    values, rows, columns = (array.ravel() for array in np.broadcast_arrays(values, rows, columns))
    kept = values != 0
    return sparse.csr_array((values[kept], (rows[kept].astype(int), columns[kept].astype(int))), shape=shape)


def block_diagonal(blocks: NDArray) -> sparse.csr_array:
    """A sparse matrix with `blocks`, (count, rows, columns), along its diagonal."""
    count, rows, columns = blocks.shape
    order = np.arange(count + 1)
    matrix = sparse.bsr_array((blocks, order[:-1], order), shape=(count * rows, count * columns)).tocsr()
    matrix.eliminate_zeros()
    return matrix


def row_of_entries(matrix: sparse.csr_array) -> NDArray:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def rows_of_blocks(blocks: NDArray, size: int) -> NDArray:
    """The rows that some blocks take up, where each block has `size` of them."""
    return (blocks[:, None] * size + np.arange(size)).ravel()


def symmetric_lu(matrix: sparse.sparray) -> SuperLU:
    """Factors whose pivots stay on the diagonal, so that U's diagonal is the D of LDLᵀ."""
    matrix = sparse.csc_array(matrix)
    # Minimum degree gives the least fill, but takes quadratic time over a full column.
    has_full_column = np.diff(matrix.indptr).max(initial=0) > FULL_COLUMN
    ordering = "COLAMD" if has_full_column else "MMD_AT_PLUS_A"
    return splu(matrix, permc_spec=ordering, diag_pivot_thresh=0, options={"SymmetricMode": True})


def times(real: NDArray, other: NDArray) -> NDArray:
    """A real dense matrix times a real or complex one, without making the first complex."""
    if np.iscomplexobj(other):
        return times(real, np.ascontiguousarray(other).view(float)).view(complex)
    result = np.empty((len(real), other.shape[1]))
    step = max(1, int(MULTIPLICATIONS_AT_ONCE // max(other.size, 1)))
    for start in range(0, len(real), step):
        np.matmul(real[start : start + step], other, out=result[start : start + step])
    return result


def column_dots(left: NDArray, right: NDArray) -> NDArray:
    """The dot product of each column of one matrix with the same column of another."""
    return np.einsum("ij,ij->j", left, right)
