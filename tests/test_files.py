"""Binary formats and images: each gives the stored values, whatever the file is called."""

import gzip
import io
import pickle
import struct
import subprocess
import sys
import tracemalloc
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from PIL import Image

from csbench import InputError, load_signals
from csbench.data import File
from csbench.files.read import read_matrix

pytestmark = pytest.mark.filterwarnings("ignore:.*Took the variable")

IMAGES = np.random.default_rng(0).integers(0, 256, (7, 5, 5), dtype=np.uint8)
FLAT = IMAGES.reshape(7, 25).astype(float)
SAMPLES_LAST = IMAGES.transpose(1, 2, 0)


def written(save, *arguments, **options):
    buffer = io.BytesIO()
    save(buffer, *arguments, **options)
    return buffer.getvalue()


def hdf5(fill, matlab=False):
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=512 * matlab) as root:
        fill(root)
    header = b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM" if matlab else b""
    return header + buffer.getvalue()[len(header) :]


def matlab_array(group, name, array, kind="double"):
    dataset = group.create_dataset(name, data=array.T)
    dataset.attrs["MATLAB_class"] = np.bytes_(kind)
    return dataset


def v73_array(root):
    matlab_array(root, "x", SAMPLES_LAST, "uint8")
    matlab_array(root, "names", np.full((7, 9), 65, np.uint16), "char")


def v73_cells(root):
    group = root.create_group("#refs#")
    cells = [matlab_array(group, str(at), image).ref for at, image in enumerate(IMAGES)]
    matlab_array(root, "c", np.array([cells], dtype=h5py.ref_dtype), "cell")


def v73_sparse(root):
    matrix, group = scipy.sparse.csc_array(FLAT), root.create_group("x")
    group.attrs["MATLAB_sparse"] = 7
    group.update(data=matrix.data, ir=matrix.indices, jc=matrix.indptr)


def cells_of(arrays):
    cells = np.empty(len(arrays), dtype=object)
    for at, array in enumerate(arrays):
        cells[at] = array
    return cells


def tiff(buffer):
    first, *others = map(Image.fromarray, IMAGES)
    first.save(buffer, "TIFF", save_all=True, append_images=others)


FORMATS = {
    "npy": written(np.save, IMAGES),
    "npy, big-endian and column-major": written(np.save, np.asfortranarray(FLAT, ">f4")),
    "npy with a channel axis": written(np.save, IMAGES[:, None]),
    "npz": written(np.savez_compressed, x=IMAGES, y=np.arange(7), rate=3, note="text"),
    "idx": struct.pack(">4B3I", 0, 0, 8, 3, 7, 5, 5) + IMAGES.tobytes(),
    "idx of floats": struct.pack(">4B2I", 0, 0, 13, 2, 7, 25) + FLAT.astype(">f4").tobytes(),
    "mat": written(scipy.io.savemat, {"x": SAMPLES_LAST, "y": np.arange(7), "note": "text"}),
    "mat, compressed": written(scipy.io.savemat, {"x": FLAT}, do_compression=True),
    "mat, sparse": written(scipy.io.savemat, {"x": scipy.sparse.csc_array(FLAT)}),
    "mat, struct": written(scipy.io.savemat, {"s": {"inner": {"x": FLAT}, "note": "text"}}),
    "mat, cells": written(scipy.io.savemat, {"c": cells_of(IMAGES)}),
    "mat, struct array": written(
        scipy.io.savemat, {"s": np.rec.fromarrays([cells_of(IMAGES)], names="x")}
    ),
    "v7.3": hdf5(v73_array, matlab=True),
    "v7.3, cells": hdf5(v73_cells, matlab=True),
    "v7.3, sparse": hdf5(v73_sparse, matlab=True),
    "hdf5": hdf5(lambda root: root.create_dataset("group/x", data=IMAGES)),
    **{
        f"sparse {kind}": written(
            scipy.sparse.save_npz, scipy.sparse.coo_array(FLAT).asformat(kind)
        )
        for kind in ("csr", "csc", "coo", "bsr", "dia")
    },
    "tiff pages": written(tiff),
}


@pytest.fixture
def put(tmp_path):
    def put(content, name="données (copy, 2) [a].csv"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return put


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", FORMATS)
def test_formats_are_told_by_content(put, name, pack):
    signals = load_signals(put(pack(FORMATS[name])))
    assert signals.dtype == np.float64
    np.testing.assert_array_equal(signals, FLAT)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", [name for name in FORMATS if name != "tiff pages"])
def test_truncation_is_reported(put, name, pack):
    content = pack(FORMATS[name])
    for length in (len(content) // 2, len(content) - 9):
        with pytest.raises(InputError, match=r"données.*truncated"):
            load_signals(put(content[:length]))


def test_matlab_version_4_and_logical_values(put):
    old = written(scipy.io.savemat, {"x": FLAT}, format="4")
    np.testing.assert_array_equal(load_signals(put(old, "old.mat")), FLAT)
    logical = written(scipy.io.savemat, {"x": FLAT > 99})
    np.testing.assert_array_equal(load_signals(put(logical)), FLAT > 99)


def test_several_variables_are_listed(put):
    path = put(written(scipy.io.savemat, {"a": FLAT, "c": cells_of([FLAT[:2], FLAT[:3]])}))
    with pytest.raises(InputError, match=r"one of: a \(7×25\), c/1 \(2×25\), c/2 \(3×25\)"):
        load_signals(path)
    with pytest.raises(InputError, match="no variable 'b'"):
        load_signals(path, variable="b")
    for spelling in ("c/2", "c{2}"):
        np.testing.assert_array_equal(load_signals(path, variable=spelling), FLAT[:3])


def test_a_small_matrix_does_not_hide_a_long_signal(put):
    with pytest.raises(InputError, match=r"one of: ecg .*, gains"):
        load_signals(put(written(np.savez, ecg=np.arange(99), gains=np.eye(2))))


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_bad_entries_are_located(put, value, word):
    array = FLAT.astype(type(value))
    array[3, 4] = value
    for content in (written(np.save, array), written(scipy.io.savemat, {"x": array})):
        with pytest.raises(InputError, match=rf"\[3, 4\].* is {word}"):
            load_signals(put(content))


def zipped(name):
    def save(buffer):
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(name, "")

    return written(save)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps(FLAT), "pickle"),
        (pickle.dumps(FLAT, protocol=0), "pickle"),
        (written(np.save, cells_of(IMAGES)), "pickled"),
        (written(np.savez, x=cells_of(IMAGES)), "pickled"),
        (zipped("model/data.pkl"), "pickle"),
        (zipped("content.xml"), "Save it as .xlsx or CSV"),
        (b"\x0e\x03\x13\x01" + bytes(99), "HDF4"),
        (written(np.save, FLAT) * 2, "More follows"),
        (written(np.save, FLAT[:0]), "empty"),
        (FLAT.tobytes(), "none of the formats"),
    ],
    ids=range(10),
)
def test_other_files_are_refused_by_name(put, content, message):
    with pytest.raises(InputError, match=message):
        load_signals(put(content))


def test_declared_sizes_are_refused(put):
    header = {"descr": "|u1", "fortran_order": False, "shape": (10**6, 10**6)}
    empty = scipy.sparse.csc_array((10**7, 1000))
    for content in (
        written(np.lib.format.write_array_header_1_0, header),
        struct.pack(">4B3I", 0, 0, 8, 3, *[2**32 - 1] * 3),
        hdf5(lambda root: root.create_dataset("x", (10**6, 10**6), "u1", chunks=(9, 9))),
        written(scipy.sparse.save_npz, empty),
        written(scipy.io.savemat, {"x": empty}),
        written(scipy.io.savemat, {"s": {"x": empty}}),
    ):
        with pytest.raises(InputError, match=r"past the limit of 2 GB. Set max_gigabytes"):
            load_signals(put(content))


def test_packed_files_are_refused_before_they_are_held_in_memory(put):
    zeros = np.zeros((2000, 2000))
    for content in (
        gzip.compress(zeros.tobytes(), 1),
        written(np.savez_compressed, x=zeros),
        written(scipy.io.savemat, {"s": {"x": zeros}}, do_compression=True),
    ):
        tracemalloc.start()
        try:
            with pytest.raises(InputError, match="max_gigabytes"):
                load_signals(put(content), max_gigabytes=0.02)
            assert tracemalloc.get_traced_memory()[1] < zeros.nbytes / 4
        finally:
            tracemalloc.stop()


def test_the_limit_counts_float64_values(put):
    for content in (written(np.save, np.eye(100, dtype="u1")), b"1,0,0,0\n0,1,0,0\n" * 1250):
        assert load_signals(put(content), max_gigabytes=81e-6).size == 10_000
        with pytest.raises(InputError, match="max_gigabytes"):
            load_signals(put(content), max_gigabytes=79e-6)


def test_a_folder_is_read_in_natural_order_without_strays(tmp_path, caplog):
    caplog.set_level("INFO", "csbench")
    for at, image in enumerate(IMAGES):
        mode, suffix = [("L", "png"), ("RGB", "BMP"), ("P", "png"), ("L", "pgm")][at % 4]
        Image.fromarray(image).convert(mode).save(tmp_path / f"{at * 4}.{suffix}")
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "._0.png").write_text("macOS")
    data = File(tmp_path).load()
    np.testing.assert_array_equal(data.signals, FLAT)
    assert data.image_shape == (5, 5)
    assert "notes.txt" in caplog.text


def test_colour_becomes_grey_and_16_bits_are_kept(tmp_path):
    Image.new("RGB", (3, 2), (200, 100, 50)).save(tmp_path / "colour.png")
    np.testing.assert_allclose(read_matrix(tmp_path / "colour.png"), np.full((2, 3), 124.2))
    Image.fromarray(IMAGES[0] * np.uint16(257)).save(tmp_path / "deep.png")
    np.testing.assert_array_equal(read_matrix(tmp_path / "deep.png"), IMAGES[0] * 257.0)
    with pytest.raises(InputError, match=r"colour.png is 8-bit, deep.png is 16-bit"):
        load_signals(tmp_path)


def test_faults_in_a_folder_name_the_image(tmp_path):
    with pytest.raises(InputError, match="no images"):
        load_signals(tmp_path)
    Image.fromarray(IMAGES[0]).save(tmp_path / "a.png")
    with pytest.raises(InputError, match=r"one image.*Set patch"):
        load_signals(tmp_path / "a.png")
    Image.fromarray(IMAGES[1, :3]).save(tmp_path / "b.png")
    with pytest.raises(InputError, match=r"b is 3×5, but a is 5×5.*Set patch"):
        load_signals(tmp_path)
    assert File(tmp_path, patch=2).load().regions[:, 0, 0].tolist() == [0, 0, 0, 0, 1, 1]
    with pytest.raises(InputError, match="max_gigabytes"):
        load_signals(tmp_path, max_gigabytes=1e-7)
    (tmp_path / "c.png").write_bytes((tmp_path / "a.png").read_bytes()[:50])
    with pytest.raises(InputError, match=r"c.png is truncated"):
        load_signals(tmp_path)


def test_choosing_among_arrays_is_a_warning(put):
    with pytest.warns(UserWarning, match="Took the variable x .*not y"):
        load_signals(put(FORMATS["npz"]))


@pytest.mark.parametrize("size", [512, 4096, 1 << 16])
def test_hdf5_behind_any_user_block(tmp_path, size):
    with h5py.File(tmp_path / "x", "w", userblock_size=size) as root:
        root["x"] = FLAT
    with open(tmp_path / "x", "r+b") as file:
        file.write(b"<?xml version='1.0'?>")
    np.testing.assert_array_equal(load_signals(tmp_path / "x"), FLAT)


def test_hdf5_links(put):
    def fill(root):
        root["raw/x"] = FLAT
        root.update(entry=h5py.SoftLink("/raw"), loop=h5py.SoftLink("/loop"))
        root.update(gone=h5py.SoftLink("/nothing"), far=h5py.ExternalLink("other.h5", "/x"))

    path = put(hdf5(fill))
    for variable in (None, "entry/x"):
        np.testing.assert_array_equal(load_signals(path, variable=variable), FLAT)
    with pytest.raises(InputError, match="far holds values that are stored in other files"):
        load_signals(path, variable="far")


def test_hdf5_filters_come_from_an_extra(tmp_path):
    import hdf5plugin

    with h5py.File(tmp_path / "x", "w") as root:
        root.create_dataset("x", data=FLAT, **hdf5plugin.Zstd())
        options = {"chunks": FLAT.shape, "compression": 511, "allow_unknown_filter": True}
        root.create_dataset("odd", FLAT.shape, float, **options).id.write_direct_chunk((0, 0), b"1")
    with pytest.raises(InputError, match="no plug-in for its filter 511"):
        load_signals(tmp_path / "x", variable="odd")
    # Only a new process is without the filters that the import above registered.
    script = """
import os, sys, csbench
os.environ.pop("HDF5_PLUGIN_PATH", None)
sys.modules["hdf5plugin"] = None
try:
    csbench.load_signals(sys.argv[1], variable="x")
except csbench.InputError as error:
    print(error)
del sys.modules["hdf5plugin"]
print(csbench.load_signals(sys.argv[1], variable="x").sum())
"""
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "x"], text=True)
    assert output.endswith(f"pip install '.[hdf5]'\n{FLAT.sum()}\n")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (
            b"##TITLE=a\n##JCAMP-DX=4.24\n##XYDATA=(X++(Y..Y))\n500 6 23\n510 21 9\n",
            "a",
            "JCAMP-DX",
        ),
        (bytes(128) + b"DICM\x02\0\0\0", "a", "DICOM"),
        (FORMATS["tiff pages"][:128] + b"DICM\x02\0\0\0", "a.tif", "DICOM"),
        (b"\x08\0\x05\0\n\0\0\0ISO_IR 100", "a.dcm", "DICOM"),
        (b"0".ljust(168) + b"01.02.0312.00.00512".ljust(600), "a", "EDF"),
        (b"# Dimensions\n4 4 1 1 1 \n# Command\nphantom a\n", "a.hdr", "BART"),
        (b"# Dimensions\n4 4 1 1 1 \n", "a.hdr", "BART"),
        (FLAT.astype("c8").tobytes(), "a.cfl", "BART"),
    ],
    ids=range(8),
)
def test_an_instruments_format_that_is_not_read_is_named(put, content, name, message):
    with pytest.raises(InputError, match=f"It is (a )?{message}.*does not read"):
        load_signals(put(content, name), label_column=0)


def test_a_matlab_object_does_not_hide_the_arrays(put):
    def element(kind, content):
        return struct.pack("<2I", kind, len(content)) + content + bytes(-len(content) % 8)

    names = b"".join(element(1, name) for name in (b"note", b"MCOS", b"string"))
    handle = written(scipy.io.savemat, {"h": np.ones((6, 1), "u4")})[128:]
    stub = element(14, element(6, struct.pack("<2I", 17, 0)) + names + handle)
    content = written(scipy.io.savemat, {"x": FLAT})
    for whole in (content + stub, content[:128] + stub + content[128:]):
        for variable in (None, "x"):
            np.testing.assert_array_equal(load_signals(put(whole), variable=variable), FLAT)
