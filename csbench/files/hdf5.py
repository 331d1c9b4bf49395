"""HDF5, and MATLAB v7.3, which is HDF5 with the axes reversed."""

from functools import partial
from typing import Any, BinaryIO

import numpy as np
import scipy

from csbench.files.matlab import NOT_NUMBERS, with_stack
from csbench.files.reading import Options, Stored, Variable
from csbench.files.variables import load_chosen

_MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint")


def read_hdf5(file: BinaryIO, options: Options) -> Stored:
    import h5py

    is_matlab = file.read(128)[124:] in (b"\x00\x02IM", b"\x02\x00MI")
    with h5py.File(file, "r") as root:
        return load_chosen(_within("", root, is_matlab, options, ()), options)


def _within(
    name: str, node: Any, is_matlab: bool, options: Options, parents: tuple[Any, ...]
) -> list[Variable]:
    import h5py

    if node in parents or isinstance(node, h5py.Datatype):
        return []
    descend = partial(_within, is_matlab=is_matlab, options=options, parents=(*parents, node))
    if "MATLAB_sparse" in node.attrs:
        shape = (int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1)
        return [Variable(name, shape, partial(_load_sparse, node, shape))]
    if isinstance(node, h5py.Group):
        # Links to elsewhere are not followed, and MATLAB keeps its own records under "#...#".
        return [
            variable
            for key in node
            if isinstance(node.get(key, getlink=True), h5py.HardLink)
            and not (is_matlab and key.startswith("#"))
            for variable in descend(f"{name}/{key}".lstrip("/"), node[key])
        ]
    if node.shape is None or node.attrs.get("MATLAB_empty"):
        return [Variable(name, (0,), partial(np.empty, 0))]
    if is_matlab and h5py.check_ref_dtype(node.dtype):
        options.check_shape(node.shape)
        cells = enumerate(node[()].ravel(), start=1)
        return with_stack(name, [descend(f"{name}/{at}", node.file[cell]) for at, cell in cells])
    shape = node.shape[::-1] if is_matlab else node.shape
    return [Variable(name, shape, partial(_load, node, is_matlab), _unusable(node))]


def _unusable(dataset: Any) -> str | None:
    kind = dataset.attrs.get("MATLAB_class", "double")
    if not (kind.decode() if isinstance(kind, bytes) else kind).startswith(_MATLAB_NUMBERS):
        return NOT_NUMBERS
    if dataset.external or dataset.is_virtual:
        return "values that are stored in other files"
    is_numeric = dataset.dtype.kind in "biufc" or dataset.dtype.names == ("real", "imag")
    return None if is_numeric else "text or records"


def _load(dataset: Any, is_matlab: bool) -> np.ndarray:
    values = np.asarray(dataset[()])
    if values.dtype.names:
        values = values["real"] + 1j * values["imag"]
    return values.T if is_matlab else values


def _load_sparse(group: Any, shape: tuple[int, int]) -> np.ndarray:
    if "data" not in group:
        return np.zeros(shape)
    parts = (_load(group["data"], False), group["ir"][()], group["jc"][()])
    matrix = scipy.sparse.csc_array(parts, shape=shape)
    matrix.check_format()
    return matrix.toarray()
