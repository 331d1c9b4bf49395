"""HDF5, and MATLAB v7.3, which is HDF5 with the axes reversed."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import scipy

from csbench.core.errors import InputError
from csbench.files.matlab import NOT_NUMBERS, dense, with_stack
from csbench.files.netcdf import read_netcdf, unpacked
from csbench.files.options import Options, Stored, import_extra
from csbench.files.variables import Variable, load_chosen
from csbench.files.volumes import read_minc2

if TYPE_CHECKING:
    import h5py

_MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint")
_ELSEWHERE = "values that are stored in other files"


def read_hdf5(file: BinaryIO, options: Options) -> Stored:
    import h5py

    is_matlab = file.read(128)[124:] in (b"\x00\x02IM", b"\x02\x00MI")
    with h5py.File(file, "r") as root:
        if "minc-2.0" in root:
            return read_minc2(root, options)
        is_old_netcdf = root.visititems(lambda _, node: "_Netcdf4Dimid" in node.attrs or None)
        if not (is_old_netcdf or "_NCProperties" in root.attrs):
            return load_chosen(_within("", root, is_matlab, options, ()), options)
    return read_netcdf(file, options)


def _within(
    name: str, node: h5py.HLObject, is_matlab: bool, options: Options, parents: tuple
) -> list[Variable]:
    import h5py

    if node in parents or isinstance(node, h5py.Datatype):
        return []
    descend = partial(_within, is_matlab=is_matlab, options=options, parents=(*parents, node))
    if "MATLAB_sparse" in node.attrs:
        shape = (int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1)
        return [Variable(name, shape, partial(_load_sparse, node, shape))]
    if isinstance(node, h5py.Group):
        variables = []
        for key in node:
            path, link = f"{name}/{key}".lstrip("/"), node.get(key, getlink=True)
            if isinstance(link, h5py.ExternalLink):
                variables.append(Variable(path, (), partial(np.empty, 0), _ELSEWHERE))
            elif isinstance(link, h5py.SoftLink):
                # A link may lead nowhere or to itself. A second name makes no second array.
                with suppress(KeyError, RuntimeError):
                    if node[key].file == node.file:
                        variables += [replace(x, part=True) for x in descend(path, node[key])]
            elif not (is_matlab and key.startswith("#")):  # MATLAB's own records.
                variables += descend(path, node[key])
        return variables
    if node.shape is None or node.attrs.get("MATLAB_empty"):
        return [Variable(name, (0,), partial(np.empty, 0))]
    if is_matlab and h5py.check_ref_dtype(node.dtype):
        options.check_shape(node.shape)
        cells = enumerate(node[()].ravel(), start=1)
        return with_stack(name, [descend(f"{name}/{at}", node.file[cell]) for at, cell in cells])
    shape = node.shape[::-1] if is_matlab else node.shape
    return [
        Variable(name, shape, partial(_load, node, is_matlab), _unusable(node), part=node.is_scale)
    ]


def _unusable(dataset: h5py.Dataset) -> str | None:
    kind = dataset.attrs.get("MATLAB_class", "double")
    if not (kind.decode() if isinstance(kind, bytes) else kind).startswith(_MATLAB_NUMBERS):
        return NOT_NUMBERS
    if dataset.external or dataset.is_virtual:
        return _ELSEWHERE
    is_numeric = dataset.dtype.kind in "biufc" or dataset.dtype.names == ("real", "imag")
    return None if is_numeric else "text or records"


def _load(dataset: h5py.Dataset, is_matlab: bool) -> np.ndarray:
    import h5py

    # Compression such as Blosc or Zstandard comes from plug-ins, which an import registers.
    for code in dataset.filter_ids:
        if not h5py.h5z.filter_avail(code):
            import_extra("hdf5plugin", "hdf5", f"HDF5's filter {code}")
        if not h5py.h5z.filter_avail(code):
            raise InputError(f"csbench has no plug-in for its filter {code}. Repack it with gzip.")
    values = np.asarray(dataset[()])
    if values.dtype.names:
        values = values["real"] + 1j * values["imag"]
    if dataset.attrs.get("MATLAB_class") == b"logical":
        values = values.astype(bool)
    return values.T if is_matlab else unpacked(values, dataset.attrs)


def _load_sparse(group: h5py.Group, shape: tuple[int, int]) -> np.ndarray:
    if "data" not in group:
        return np.zeros(shape)
    parts = (_load(group["data"], False), group["ir"][()], group["jc"][()])
    return dense(scipy.sparse.csc_array(parts, shape=shape))
