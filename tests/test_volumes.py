"""ENVI cubes, and NIfTI and MINC volumes."""

import gzip
import struct
import sys

import h5py
import nibabel
import numpy as np
import pytest
import scipy.io

from csbench import InputError, load_signals
from csbench.files.options import Options
from csbench.files.read import read_stored

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CUBE = np.random.default_rng(0).integers(1, 255, (3, 4, 5))
SPECTRA = CUBE.reshape(12, 5)
SLICES = SPECTRA.T
TOPS = np.array([1.0, 10, 100])


def envi(folder, order="bsq", kind="<u2", more="", name="cube.img"):
    axes = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}[order]
    (folder / name).write_bytes(bytes(7) + CUBE.transpose(axes).astype(kind).tobytes())
    (folder / "cube.hdr").write_text(
        f"ENVI\nSamples = 4\nlines = 3\nbands = 5\nheader offset = 7\ninterleave = {order}\n"
        f"data type = {12 if 'u' in kind else 5}\nbyte order = {int('>' in kind)}\n{more}"
    )
    return folder / "cube.hdr"


@pytest.mark.parametrize("kind", ["<u2", ">u2", ">f8"])
@pytest.mark.parametrize(
    ("order", "name"), [("bsq", "cube.img"), ("bil", "cube"), ("bip", "cube.dat")]
)
def test_a_cube_is_its_pixels_spectra_by_either_file(tmp_path, order, name, kind):
    for path in (envi(tmp_path, order, kind, name=name), tmp_path / name):
        np.testing.assert_array_equal(load_signals(path), SPECTRA)


def test_a_cube_with_channels_is_one_image(tmp_path):
    more = "wavelength = {4, 5,\n6, 7, 9}\nwavelength units = Nanometers\nband names = {a,b,c,d,e}"
    header = envi(tmp_path, more=more)
    stored = read_stored(header, Options(channels=True))
    np.testing.assert_array_equal(stored.values, [CUBE])
    assert (stored.channel_axis, stored.full_scale) == (-1, 65535)
    assert stored.coordinates["name"].tolist() == [[list("abcde")]]
    assert stored.coordinates["wavelength (nm)"].tolist() == [[[4, 5, 6, 7, 9]]]
    assert read_stored(header, Options()).coordinates["wavelength (nm)"].shape == (1, 5)


def test_a_cubes_scale_gaps_and_faults(tmp_path):
    header = envi(
        tmp_path, more=f"reflectance scale factor = 100\ndata ignore value = {CUBE.max()}"
    )
    complete = SPECTRA[(CUBE.max() > SPECTRA).all(axis=1)]
    np.testing.assert_array_equal(load_signals(header, gaps="drop_signals"), complete / 100)
    assert read_stored(header, Options(gaps="drop_signals")).full_scale is None
    with pytest.raises(InputError, match="max_gigabytes"):
        load_signals(header, max_gigabytes=1e-7)
    (tmp_path / "cube.img").write_bytes(bytes(50))
    with pytest.raises(InputError, match="It is truncated"):
        load_signals(header)
    (tmp_path / "cube.img").unlink()
    with pytest.raises(InputError, match=r"ENVI data, such as cube\.img, is missing"):
        load_signals(header)


def test_a_spectral_library(tmp_path):
    (tmp_path / "a.sli").write_bytes(SPECTRA.astype("<f4").tobytes())
    (tmp_path / "a.hdr").write_text(
        "ENVI\nfile type = ENVI Spectral Library\nsamples = 5\nlines = 12\nbands = 1\n"
        "data type = 4\ninterleave = bsq\nbyte order = 0\n"
    )
    np.testing.assert_array_equal(load_signals(tmp_path / "a.sli"), SPECTRA)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.img"])
@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_a_niftis_slices_are_its_signals(tmp_path, kind, name):
    kind(np.stack([CUBE, CUBE // 2], axis=-1).astype("u1"), np.eye(4)).to_filename(
        tmp_path / "a.nii"
    )
    nibabel.save(kind.from_bytes((tmp_path / "a.nii").read_bytes()), tmp_path / name)
    np.testing.assert_array_equal(load_signals(tmp_path / name), np.vstack([SLICES, SLICES // 2]))
    assert load_signals(tmp_path / name, sample_axis=3).shape == (2, 60)
    assert read_stored(tmp_path / name, Options()).full_scale == 255


def test_a_niftis_scaling_and_truncation(tmp_path):
    content = bytearray(nibabel.Nifti1Image(CUBE.astype("u1"), np.eye(4)).to_bytes())
    content[112:120] = struct.pack("<2f", 0.5, -3)
    (tmp_path / "a").write_bytes(gzip.compress(content))
    np.testing.assert_array_equal(load_signals(tmp_path / "a"), SLICES / 2 - 3)
    assert read_stored(tmp_path / "a", Options()).full_scale is None
    (tmp_path / "a").write_bytes(content[:-9])
    with pytest.raises(InputError, match="truncated"):
        load_signals(tmp_path / "a")


def minc1(path):
    with scipy.io.netcdf_file(path, "w") as root:
        for name, size in zip(("zspace", "yspace", "xspace"), CUBE.shape, strict=True):
            root.createDimension(name, size)
            root.createVariable(name, "i", ()).spacing = "regular__"
        image = root.createVariable("image", "h", ("zspace", "yspace", "xspace"))
        image[:], image.signtype, image.valid_range = CUBE, "signed__", np.array([0.0, 255])
        root.createVariable("image-max", "d", ("zspace",))[:] = TOPS
        root.createVariable("image-min", "d", ("zspace",))[:] = 0


def minc2(path):
    with h5py.File(path, "w") as root:
        for name in ("zspace", "yspace", "xspace"):
            root[f"minc-2.0/dimensions/{name}"] = 0
        group = root.create_group("minc-2.0/image/0")
        group.update({"image": CUBE.astype("u1"), "image-max": TOPS, "image-min": 0 * TOPS})
        for name in group:
            group[name].attrs["dimorder"] = np.bytes_("zspace,yspace,xspace")


@pytest.mark.parametrize("save", [minc1, minc2])
def test_each_slice_of_minc_has_its_own_scale(tmp_path, save):
    save(tmp_path / "a")
    expected = CUBE.reshape(3, 20) * TOPS[:, None] / 255
    np.testing.assert_allclose(load_signals(tmp_path / "a"), expected)


def test_an_incomplete_minc_is_never_read_unscaled(tmp_path):
    minc2(tmp_path / "a")
    with h5py.File(tmp_path / "a", "r+") as root:
        del root["minc-2.0/dimensions"]
    with pytest.raises(InputError, match="MINC's scaling"):
        load_signals(tmp_path / "a")


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    minc2(tmp_path / "a")
    for module in ("spectral.io.envi", "nibabel"):
        monkeypatch.setitem(sys.modules, module, None)
    for extra, path in {"envi": envi(tmp_path), "nifti": tmp_path / "a"}.items():
        with pytest.raises(InputError, match=rf"pip install '\.\[{extra}\]'"):
            load_signals(path)
