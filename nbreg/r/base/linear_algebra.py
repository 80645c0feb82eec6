"""Products, inverses and decompositions."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbreg.errors import NbregError, r_gives
from nbreg.r.base.matrices import transposed
from nbreg.runtime.context import Context
from nbreg.runtime.convert import as_matrix, matrix, named, named_list
from nbreg.runtime.library import function, method, shortcut
from nbreg.runtime.objects import RList
from nbreg.runtime.scalars import doubles
from nbreg.runtime.session import Session
from nbreg.runtime.values import Vector
from nbreg.runtime.vectors import names_of, require_length, shaped_like

_EPSILON = float(np.finfo(float).eps)


def _as_column(vector: Vector) -> Vector:
    return Vector(vector.floats[:, None], index=vector.index, origin=vector.origin)


def _as_row(vector: Vector) -> Vector:
    return Vector(vector.floats[None, :])


def _product(left: Vector, right: Vector) -> Vector:
    if left.shape[1] != len(right):
        raise NbregError(
            f"A {len(left)} x {left.shape[1]} matrix can't multiply a {len(right)} x"
            f" {right.shape[1]} one: the columns of the first must match the rows of the second."
            " Is a `t()` missing?"
        )
    require_length(len(left) * right.shape[1])
    return Vector(left.floats @ right.floats, "number", left.names, right.columns, None, left.index)


@function("%*%")
def product(x: Vector, y: Vector) -> Vector:
    """A vector is a row or a column, whichever makes the two conform."""
    if x.values.ndim == 1:
        x = _as_row(x) if len(x) == len(y) or len(x) == 1 else _as_column(x)
    if y.values.ndim == 1:
        y = _as_column(y) if len(y) == x.shape[1] or x.shape[1] != 1 else _as_row(y)
    return _product(x, y)


def _turned(value: Vector) -> Vector:
    result = transposed(value) if value.values.ndim == 2 else _as_row(value)
    assert isinstance(result, Vector)
    return result


@function("crossprod")
def crossprod(x: Vector, y: Vector | None = None) -> Vector:
    return product(_turned(x), x if y is None else y)


@shortcut("crossprod")
def _quick_inner_product(session: Session, x: object, y: object) -> Vector | None:
    one, other = doubles(x), doubles(y)
    if one is None or other is None or len(one) != len(other):
        return None
    return Vector(np.array(one @ other, ndmin=2))


@function("tcrossprod")
def tcrossprod(x: Vector, y: Vector | None = None) -> Vector:
    other = x if y is None else y
    if other.values.ndim == 1 and x.values.ndim == 1:
        x = _as_column(x)
    return product(x, _turned(other))


@function("kronecker", "%x%", spelt=["X", "Y"])
def kronecker(x: Vector, y: Vector) -> np.ndarray:
    require_length(x.size * y.size)
    result = np.kron(as_matrix(x).floats, as_matrix(y).floats)
    return result.ravel() if x.values.ndim == y.values.ndim == 1 else result


def _square(context: Context, x: Vector) -> np.ndarray:
    values: np.ndarray = as_matrix(x).floats
    rows, columns = values.shape
    if rows != columns or not rows:
        raise NbregError(f"`{context.name}` needs a square matrix, and this is {rows} x {columns}.")
    return _finite(context, values)


def _finite(context: Context, values: np.ndarray) -> np.ndarray:
    if not np.isfinite(values).all():
        raise NbregError(f"`{context.name}` needs a matrix with no missing or infinite entries.")
    return values


def _inverse(values: np.ndarray) -> np.ndarray | None:
    try:
        return np.linalg.inv(values)
    except np.linalg.LinAlgError:
        return None


def _norm(values: np.ndarray) -> Any:
    """The largest column sum."""
    return np.maximum.reduce(np.add.reduce(np.abs(values)))


@function("solve")
def solve(context: Context, a: Vector, b: Vector | None = None, tol: float = _EPSILON) -> Any:
    values = _square(context, a)
    if b is not None and len(b) != len(values):
        raise NbregError(
            f"`b` has {len(b):,} rows, and `a` has {len(values):,}. Give them as many."
        )
    inverse = _inverse(values)
    reciprocal_condition = 0.0 if inverse is None else 1 / (_norm(values) * _norm(inverse))
    if inverse is None or not reciprocal_condition >= tol or not reciprocal_condition:
        raise NbregError(
            f"The matrix is singular (reciprocal condition number {reciprocal_condition:.3g})."
            " Drop a column that the others determine, or rescale very large ones."
        )
    if b is None:
        return matrix(inverse, a.columns, names_of(a))
    solution = np.linalg.solve(values, b.floats)
    if solution.ndim == 2:
        return matrix(solution, a.columns, b.columns)
    return solution if a.columns is None else named(solution, a.columns)


@function("ginv", spelt=["X"])
def pseudoinverse(context: Context, x: Vector, tol: float = _EPSILON**0.5) -> np.ndarray:
    return np.linalg.pinv(_finite(context, as_matrix(x).floats), tol)


@function("det")
def det(context: Context, x: Vector) -> float:
    return float(np.linalg.det(_square(context, x)))


@function("chol")
def chol(context: Context, x: Vector) -> Any:
    """R reads the upper triangle, and gives the upper factor."""
    try:
        lower = np.linalg.cholesky(_square(context, x).T)
    except np.linalg.LinAlgError:
        raise NbregError("`chol` needs a positive definite matrix, and this is not.") from None
    return matrix(lower.T, x.names if x.values.ndim == 2 else None, x.columns)


@function("chol2inv")
def chol2inv(context: Context, x: Vector) -> np.ndarray:
    inverse = np.linalg.inv(np.triu(_square(context, x)))
    return np.asarray(inverse @ inverse.T)


@function("backsolve", "forwardsolve")
def triangular_solve(context: Context, r: Vector, x: np.ndarray) -> np.ndarray:
    triangle = np.triu if context.name == "backsolve" else np.tril
    return np.linalg.solve(triangle(_square(context, r)), x)


def _is_symmetric(values: np.ndarray) -> bool:
    return bool(np.abs(values - values.T).sum() <= 100 * _EPSILON * np.abs(values).sum())


@function("isSymmetric")
def is_symmetric(object_: Vector) -> bool:
    if object_.values.ndim != 2 or len(object_) != object_.shape[1]:
        return False
    return _is_symmetric(object_.floats) and names_of(object_) == (
        None if object_.columns is None else list(object_.columns)
    )


@function("eigen")
def eigen(
    context: Context, x: Vector, symmetric: bool | None = None, only_values: bool = False
) -> RList:
    from scipy import linalg

    entries = _square(context, x)
    if _is_symmetric(entries) if symmetric is None else symmetric:
        # With this driver the signs are R's, except where they turn on rounding.
        values, vectors = linalg.eigh(entries, driver="evr")
        order = np.arange(len(values))[::-1]
    else:
        values, vectors = np.linalg.eig(entries)
        if np.iscomplex(values).any():
            raise NbregError("`eigen` gives complex values here, and nbreg has no complex numbers.")
        order = np.argsort(-np.abs(values), kind="stable")
    if only_values:
        return named_list({"values": values.real[order], "vectors": None})
    parts = {"values": values.real[order], "vectors": vectors.real[:, order]}
    return named_list(parts, {"class": ("eigen",)})


@method("print", "eigen", invisible=True)
def print_eigen(context: Context, x: RList) -> None:
    context.write("eigen() decomposition\n")
    context.show(RList(x.items, x.names))


@function("svd")
def svd(context: Context, x: Vector, nu: int | None = None, nv: int | None = None) -> RList:
    """`nu` and `nv` are the numbers of left and right vectors."""
    entries = _finite(context, as_matrix(x).floats)
    is_full = max(nu or 0, nv or 0) > min(entries.shape)
    require_length(max(entries.shape) ** 2 if is_full else 0)
    left, values, right = np.linalg.svd(entries, full_matrices=is_full)
    sides = {"u": (left, nu), "v": (right.T, nv)}
    kept = {name: side[:, : n or len(values)] for name, (side, n) in sides.items() if n != 0}
    return named_list({"d": values} | kept)


@function("norm")
def norm(x: Vector, type: str = "O") -> float:
    orders: dict[str, Any] = {"O": 1, "1": 1, "I": np.inf, "F": "fro", "E": "fro", "2": 2}
    if type.upper() not in orders or (x.values.ndim == 1 and type != "2"):
        raise NbregError('`norm` takes a matrix, and `type` is "O", "I", "F" or "2".')
    return float(np.linalg.norm(as_matrix(x).floats, orders[type.upper()]))


@function("cov2cor", spelt=["V"])
def cov2cor(context: Context, v: Vector) -> Any:
    values = _square(context, v)
    spreads = np.sqrt(values.diagonal())
    correlations = values / np.outer(spreads, spreads)
    np.fill_diagonal(correlations, 1.0)
    return matrix(correlations, v.names, v.columns)


@function("qr")
def qr(context: Context, x: Vector, tol: float = 1e-7) -> RList:
    """Its rank counts the columns that keep over `tol` of their length beside those before them."""
    values = _finite(context, as_matrix(x).floats)
    basis = np.empty((len(values), 0))
    for column in values.T:
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)  # a second pass removes what rounding left
        if np.linalg.norm(rest) > tol * np.linalg.norm(column):
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return named_list({"rank": basis.shape[1]}, {"class": ("qr",), "matrix": as_matrix(x)})


def _factors(context: Context, decomposed: RList) -> tuple[Vector, np.ndarray, np.ndarray]:
    """The matrix, Q and R. R reflects each column but the last row's, even if it is in line."""
    x = decomposed.attributes.get("matrix")
    if x is None:
        raise NbregError(f"`{context.name}` takes what `qr` gives.")
    if decomposed.items[0].floats.item() < x.shape[1]:
        raise NbregError("The matrix is singular. Drop a column that the others determine.")
    q, r = np.linalg.qr(x.floats)
    is_unreflected = np.linalg.qr(x.floats, "raw")[1] == 0
    signs = np.where(is_unreflected & (np.arange(len(r)) < len(x) - 1), -1, 1)
    return x, q * signs, r * signs[:, None]


@function("qr.Q", "qr.R")
def factor_of(context: Context, qr: RList) -> Any:
    x, q, r = _factors(context, qr)
    return (
        q if context.name == "qr.Q" else matrix(r, (names_of(x) or [])[: len(r)] or None, x.columns)
    )


@function("qr.fitted", "qr.resid")
def projected(context: Context, qr: RList, y: Vector) -> Vector:
    _, q, _ = _factors(context, qr)
    fitted = q @ (q.T @ y.floats)
    return shaped_like(Vector(fitted if context.name == "qr.fitted" else y.floats - fitted), y)


@function("qr.solve", "qr.coef", "solve.qr")
def least_squares(context: Context, a: object, b: Vector, tol: float = 1e-7) -> Any:
    decomposed = a if isinstance(a, RList) else context.call("qr", a, tol)
    x, q, r = _factors(context, decomposed)
    if len(x) != len(b):
        raise NbregError(
            f"`{context.name}` takes a matrix or its `qr`, and one value for each row."
        )
    solution = np.linalg.solve(r, q.T @ b.floats)
    if solution.ndim == 2:
        return matrix(solution, x.columns, b.columns)
    return solution if x.columns is None else named(solution, x.columns)


@function("kappa")
def condition_number(context: Context, z: Vector, exact: bool = False) -> float:
    """The largest singular value over the smallest that is not 0."""
    if not exact:
        r_gives("a quick estimate of the condition number. This is its `exact = TRUE`.")
    values = np.linalg.svd(_finite(context, as_matrix(z).floats), compute_uv=False)
    return float(values[0] / values[values > 0].min(initial=np.inf))


@function("mahalanobis")
def mahalanobis(context: Context, x: Vector, center: np.ndarray, cov: Vector) -> Vector:
    """Each row's squared distance, (x − c)' S⁻¹ (x − c)."""
    rows = np.atleast_2d(x.floats)
    if not rows.shape[1] == center.size == len(cov):
        raise NbregError("`center` and `cov` must be for as many variables as `x` has columns.")
    offsets = rows - center.ravel()
    distances = (offsets @ solve(context, cov).floats * offsets).sum(axis=1)
    return Vector(distances, names=x.names if x.data.ndim == 2 else None)
