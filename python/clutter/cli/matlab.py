# SPDX-License-Identifier: GPL-3.0-or-later
"""MATLAB's .mat files. FILE.mat:NAME names one of several arrays."""
import math
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

import numpy as np

from ..results import Array

FILE_AND_NAME = re.compile(r"(.*\.mat)(?::([\w.]+))?", re.IGNORECASE | re.DOTALL)
NUMBER_CLASS = re.compile(r"double|single|u?int\d+")
#: Files before version 7.3 cannot be read in parts.
MOST_VALUES_AT_ONCE = 1 << 27
MOST_LISTED = 8


def without_unit_axis(shape: tuple[int, ...]) -> tuple[int, ...]:
    """MATLAB has no vectors, only matrices of one row or one column."""
    return (math.prod(shape),) if len(shape) == 2 and 1 in shape else shape


@dataclass(frozen=True)
class StoredArray:
    """An array of version 7.3, read a slice at a time. HDF5 has its axes reversed."""

    dataset: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return without_unit_axis(self.dataset.shape[::-1])

    @property
    def dtype(self) -> np.dtype[Any]:
        stored = self.dataset.dtype
        return np.result_type(stored["real"], "c8") if stored.names else np.dtype(stored)

    def __getitem__(self, rows: slice) -> Array:
        is_row = self.dataset.shape[-1] == 1 and len(self.shape) == 1
        values = self.dataset[rows] if is_row else self.dataset[..., rows].T
        if values.dtype.names:
            values = values["real"] + 1j * values["imag"]
        return np.reshape(values, (-1, *self.shape[1:]))


def stored_arrays(group: Any, prefix: str = "") -> Iterator[tuple[str, StoredArray]]:
    for name, item in group.items():
        kind = item.attrs.get("MATLAB_class", b"")
        kind = kind.decode() if isinstance(kind, bytes) else kind
        if kind == "struct" and hasattr(item, "items"):
            yield from stored_arrays(item, f"{prefix}{name}.")
        elif NUMBER_CLASS.fullmatch(kind) and hasattr(item, "shape"):
            if "MATLAB_empty" not in item.attrs:
                yield prefix + name, StoredArray(item)


def loaded_arrays(
    fields: dict[str, Any], prefix: str = ""
) -> Iterator[tuple[str, Array]]:
    for name, value in fields.items():
        if not isinstance(value, np.ndarray) or value.size == 0 or name.startswith("__"):
            continue
        if value.dtype.names and value.size == 1:
            inner = dict(zip(value.dtype.names, value.item()))
            yield from loaded_arrays(inner, f"{prefix}{name}.")
        elif value.dtype.kind in "iufc":
            yield prefix + name, value.reshape(without_unit_axis(value.shape))


def arrays_in(file: Path, wanted: str | None) -> dict[str, Array | StoredArray]:
    # These take long to import, and few jobs need them.
    import h5py
    from scipy.io import loadmat, whosmat

    if h5py.is_hdf5(file):
        return dict(stored_arrays(h5py.File(file)))
    listed = [each for each in whosmat(str(file)) if each[2] != "logical"]
    listed = [
        each for each in listed if each[0] == (wanted or "").split(".")[0]
    ] or listed
    if sum(math.prod(shape) for _, shape, _ in listed) > MOST_VALUES_AT_ONCE:
        raise ValueError(
            f"it holds more than the limit of {MOST_VALUES_AT_ONCE} values;"
            " save it with -v7.3"
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        variables = loadmat(str(file), variable_names=[name for name, *_ in listed])
    # SciPy keeps doubles in the smaller integers that MATLAB may have stored them as.
    for name, _, kind in listed:
        if kind == "double" and variables[name].dtype.kind == "u":
            variables[name] = variables[name].astype(float)
    return dict(loaded_arrays(variables))


def load(file: Path, wanted: str | None) -> Array | StoredArray:
    """The array of that name, or else the only one that is more than a scalar."""
    file.open().close()
    try:
        arrays = arrays_in(file, wanted)
    except MemoryError:
        raise
    except Exception as error:  # A damaged file gives errors of many kinds.
        raise ValueError(f"{file}: cannot be read as a MATLAB file: {error}") from None
    if wanted in arrays:
        return arrays[wanted or ""]
    names = [name for name, array in arrays.items() if math.prod(array.shape) > 1]
    if len(names) == 1 and not wanted:
        return arrays[names[0]]
    if not names:
        raise ValueError(f"{file}: holds no array of numbers")
    listed = ", ".join(f"{name} {arrays[name].shape}" for name in names[:MOST_LISTED])
    largest = max(names, key=lambda name: math.prod(arrays[name].shape))
    raise ValueError(
        f"{file}: holds {listed}{' and more' * (len(names) > MOST_LISTED)}"
        + (f", but no array {wanted}" if wanted else "")
        + f"; name the one that is meant, as in {file}:{largest}"
    )
