"""What a reader says beside the values: scale, channels, coordinates, targets, and records."""

import struct
import sys
import warnings

import netCDF4
import numpy as np
import pandas as pd
import pytest
import scipy.io
import tifffile
from PIL import Image

from csbench import InputError, load_signals
from csbench.files.folders import files_of
from csbench.files.options import Options
from csbench.files.read import read_array, read_column, read_frame, read_stored

RNG = np.random.default_rng(0)
BYTES = RNG.integers(0, 100, (4, 5, 3), dtype=np.uint8)
GREY = BYTES[..., 0]
REALS = RNG.standard_normal((12, 9)).round(6)
FRAME = pd.DataFrame(REALS).add_prefix("x")
KINDS = np.array(["oak", "red elm", "none"] * 4)
NANOMETRES = 400 + 10.5 * np.arange(9)


def read(path, **options):
    return read_stored(path, Options(**{"label_column": "auto"} | options))


def listed(arrays):
    return {key: values.tolist() for key, values in arrays.items()}


def save_packed_doubles(path):
    """As MATLAB saves doubles that fit in a byte."""
    scipy.io.savemat(path, {"x": GREY})
    content = bytearray(path.read_bytes())
    content[144] = 6
    path.write_bytes(content)


SCALES = {
    "u1.npy": (lambda path: np.save(path, GREY), 255),
    "u2.npy": (lambda path: np.save(path, GREY.astype(">u2")), 65535),
    "i2.npy": (lambda path: np.save(path, GREY.astype("i2")), None),
    "u4.npy": (lambda path: np.save(path, GREY.astype("u4")), None),
    "u1.mat": (lambda path: scipy.io.savemat(path, {"s": {"x": GREY}}), 255),
    "logical.mat": (lambda path: scipy.io.savemat(path, {"x": GREY > 50}), 1),
    "double.mat": (save_packed_doubles, None),
    "idx": (lambda path: path.write_bytes(struct.pack(">3I", 0x802, 4, 5) + GREY.tobytes()), 255),
    "colour.png": (Image.fromarray(BYTES).save, 255),
    "bit.png": (Image.fromarray(GREY > 50).save, 1),
    "deep.png": (Image.fromarray(GREY.astype("u2")).save, 65535),
    "a.pgm": (lambda path: path.write_bytes(b"P5 5 4 100\n" + GREY.tobytes()), 100),
    "12.tif": (lambda path: tifffile.imwrite(path, GREY.astype("u2"), bitspersample=12), 4095),
    "i2.tif": (lambda path: tifffile.imwrite(path, GREY.astype("i2")), None),
    "a.csv": (lambda path: np.savetxt(path, GREY, "%d"), None),
}


@pytest.mark.parametrize("name", SCALES)
def test_the_full_scale_is_that_of_the_stored_type(tmp_path, name):
    save, top = SCALES[name]
    save(tmp_path / name)
    assert read(tmp_path / name).full_scale == top


def test_images_keep_their_channels_on_request(tmp_path):
    Image.fromarray(BYTES).convert("RGBA").save(tmp_path / "1.png")
    Image.fromarray(GREY).save(tmp_path / "2.png")
    Image.fromarray(GREY).convert("P").save(tmp_path / "3.png")
    bands = np.dstack([BYTES, BYTES[::-1]])
    (tmp_path / "more").mkdir()
    tifffile.imwrite(
        tmp_path / "more/4.tif", bands, photometric="minisblack", planarconfig="contig"
    )
    stored = read(tmp_path, channels=True)
    expected = [BYTES, GREY[..., None], GREY[..., None], bands]
    assert [image.tolist() for image in stored.values] == [image.tolist() for image in expected]
    assert (stored.channel_axis, stored.full_scale) == (-1, 255)
    assert stored.image_names == ["1.png", "2.png", "3.png", "more/4.tif"]
    grey = read(tmp_path)
    assert grey.channel_axis is None
    assert [image.shape for image in grey.values] == [(4, 5)] * 9


def mat_record(folder, name="r", form="4"):
    digital = np.arange(40, dtype="i2").reshape(2, 20)
    scipy.io.savemat(folder / f"{name}.mat", {"val": digital}, format=form)
    lines = [f"{name}.mat 16+24 1000(5)/mV 16 0 0 0 0 {lead}\n" for lead in ("I", "aVR")]
    (folder / f"{name}.hea").write_text(f"{name} 2 500 20\n{''.join(lines)}# Age: 7\n")
    return folder / f"{name}.mat", digital


def test_recordings_name_their_channels(tmp_path):
    path, digital = mat_record(tmp_path)
    scipy.io.wavfile.write(tmp_path / "a.wav", 8000, digital.T)
    for file, names in ((path, ["I", "aVR"]), (tmp_path / "a.wav", ["1", "2"])):
        for variable, rows in ((None, [0, 1]), (names[1], [1])):
            stored = read(file, variable=variable)
            assert (stored.is_recording, stored.channel_axis) == (True, 0)
            np.testing.assert_array_equal(stored.values, digital[rows])
            assert listed(stored.coordinates) == {"name": [[names[row]] for row in rows]}


def test_a_mat_is_plain_if_its_header_is_of_no_use(tmp_path, monkeypatch):
    path, digital = mat_record(tmp_path)
    found = [read(path, variable="val"), read(mat_record(tmp_path, "resaved", form="5")[0])]
    monkeypatch.setitem(sys.modules, "wfdb", None)
    for stored in (*found, read(path)):
        assert not stored.is_recording
        np.testing.assert_array_equal(stored.values, digital)


def test_each_record_of_a_folder_counts_once(tmp_path):
    mat_record(tmp_path, "r10")
    texts = {
        "r2.hea": "# A note\nr2 1 100 6\nother.dat 16\n",
        "whole.hea": "whole/4 1 100 18\nlayout 0\npart1 6\n~ 6\npart2 6\n",
        "layout.hea": "layout 1 100 0\n~ 0\n",
        "part1.hea": "part1 1 100 6\npart1.dat 16\n",
        "part2.hea": "part2 1 100 6\npart2.mat 16+24\n",
        "cube.hdr": "ENVI\n",
        "scan.bil.hdr": "ENVI\n",
    }
    others = "other.dat part1.dat part2.mat cube.img cube.png scan.bil v.nii.gz README.txt"
    for name in [*texts, *others.split()]:
        (tmp_path / name).write_text(texts.get(name, ""))
    names = ["cube.hdr", "r2.hea", "r10.mat", "scan.bil.hdr", "v.nii.gz", "whole.hea"]
    assert files_of(tmp_path) == [tmp_path / name for name in names]
    assert files_of(tmp_path / "part1.dat") == [tmp_path / "part1.dat"]
    (images := tmp_path / "images").mkdir()
    Image.fromarray(GREY).save(images / "a.png")
    (images / "a.txt").write_text("A caption")
    assert files_of(images) == [images]


@pytest.mark.parametrize(
    ("first", "size", "unit"), [("time", 7, "1"), ("n", None, "1"), ("n", 7, "days since 2000")]
)
def test_a_netcdf_field_has_its_coordinates_and_its_sample_axis(tmp_path, first, size, unit):
    field, east = RNG.random((7, 1, 4, 5)), RNG.random((5, 4))
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as root:
        for name, side in ((first, size), ("depth", 1), ("lat", 4), ("x", 5)):
            root.createDimension(name, side)
        for name, sides, values, attributes in (
            (first, first, np.arange(7), {"units": unit}),
            ("lat", "lat", [1, 2, 4, 8], {"units": "degrees_north"}),
            ("lon", ("x", "lat"), east, {}),
            ("sst", (first, "depth", "lat", "x"), field, {"coordinates": "lon absent"}),
        ):
            root.createVariable(name, "f8", sides)[:] = values
            root[name].setncatts(attributes)
    np.testing.assert_array_equal(load_signals(tmp_path / "a.nc"), field.reshape(7, 20))
    assert listed(read(tmp_path / "a.nc").coordinates) == {
        f"{first} ({unit})": np.arange(7).reshape(7, 1, 1, 1).tolist(),
        "lat (degrees_north)": [[[[1], [2], [4], [8]]]],
        "lon": [[east.T.tolist()]],
    }


def test_a_tables_axis_is_its_coordinate(tmp_path):
    path, frame = tmp_path / "a.csv", pd.DataFrame(REALS, KINDS, NANOMETRES)
    frame.to_csv(path, index_label="name")
    for stored in (read(path), read_frame(frame, Options())):
        np.testing.assert_array_equal(stored.values, REALS)
        assert listed(stored.coordinates) == {"position": [NANOMETRES.tolist()]}
    frame.T.to_csv(path, index_label="wavelength (nm)")
    for options in ({}, {"label_column": 0}):
        stored = read(path, sample_axis=1, **options)
        np.testing.assert_array_equal(stored.values, REALS.T)
        assert listed(stored.coordinates) == {"wavelength (nm)": NANOMETRES[:, None].tolist()}
    pd.DataFrame(REALS).to_csv(path)
    assert read(path).coordinates == read(path, sample_axis=1).coordinates == {}


@pytest.mark.parametrize("axis", [0, 1])
def test_side_columns_come_beside_the_signals(tmp_path, axis):
    def save(frame):
        (frame.T if axis else frame).to_csv(tmp_path / "a.csv", index=axis, header=not axis)
        return tmp_path / "a.csv"

    frame = FRAME.assign(kind=KINDS, id=np.arange(12) ** 2, Fat=99 + REALS[:, 0])
    stored = read(save(frame), side_columns=("Kind", -1), sample_axis=axis)
    np.testing.assert_array_equal(stored.values, REALS.T if axis else REALS)
    assert listed(stored.columns) == {"Kind": KINDS.tolist(), -1: frame.Fat.tolist()}
    with pytest.raises(InputError, match=r"may not be data.*Fat"):
        read(save(frame), side_columns=("kind",), sample_axis=axis)
    with pytest.raises(InputError, match=r"no (row|column) 'oil'.*Fat"):
        read(save(frame), side_columns=("oil",), sample_axis=axis)
    frame.loc[4, "Fat"] = np.nan
    with pytest.raises(InputError, match=r"Line (6|12), column .* no target"):
        read(save(frame), side_columns=("kind", "Fat"), sample_axis=axis, gaps="drop_signals")


def test_side_columns_of_an_array_and_of_ts(tmp_path):
    stored = read_array(REALS, Options(side_columns=(0,), label_column=-1))
    np.testing.assert_array_equal(stored.values, REALS[:, 1:-1])
    assert listed(stored.columns) == {0: REALS[:, 0].tolist()}
    with pytest.raises(InputError, match="no table"):
        read_array(BYTES, Options(side_columns=(0,)))
    for labels in (["a", "b"], [0.5, 2]):
        (tmp_path / "a.ts").write_text("@classLabel true\n1,2:3,4:{}\n5,6:7,8:{}".format(*labels))
        stored = read(tmp_path / "a.ts", side_columns=("any",))
        assert (listed(stored.columns), stored.channel_axis) == ({"any": labels}, 1)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"0\n1\n2\n1\n", [0, 1, 2, 1]),
        (b"0,1,2,1\n", [0, 1, 2, 1]),
        (b"fat\n0.5\n2\n", [0.5, 2]),
        (b"fat;oil\n0,5;1\n2;3\n", [[0.5, 1], [2, 3]]),
        (b"oak\nred elm\noak\n", ["oak", "red elm", "oak"]),
        (b"oak\nelm\nfir\n", ["oak", "elm", "fir"]),
        (b"label\noak\nelm\n", ["oak", "elm"]),
        (b"species\noak\nelm\noak\nelm\n", ["oak", "elm", "oak", "elm"]),
        (b"patient\np1\np2\n", ["p1", "p2"]),
        (b"p1\np2\np3\n", ["p1", "p2", "p3"]),
        (b",0\n0,oak\n1,elm\n", ["oak", "elm"]),
        (b"file,species\nimg1.png,red oak\nimg2.png,elm\n", ["red oak", "elm"]),
        (b"Run 3\n\nid,fat\n-,g\n7,0.5\n9,2\nTotal,2.5\n", [0.5, 2]),
        (b"Our trees\n\nlabel\noak\nelm\n", ["oak", "elm"]),
        (b"id,label\n7,0\n9,1\n", [0, 1]),
        (struct.pack(">2I3B", 0x801, 3, 7, 0, 9), [7, 0, 9]),
    ],
)
def test_a_file_of_targets(tmp_path, content, expected):
    (tmp_path / "y").write_bytes(content)
    assert read_column(tmp_path / "y").tolist() == expected


def test_targets_by_name_and_their_faults(tmp_path):
    frame = pd.DataFrame({"kind": KINDS, "fat": REALS[:, 0]})
    np.savez(tmp_path / "y.npz", kind=KINDS, fat=REALS[:, :1])
    frame.to_csv(tmp_path / "y.csv")
    frame.to_parquet(tmp_path / "y.parquet")
    for path in tmp_path.iterdir():
        for name in frame:
            assert read_column(path, name).tolist() == frame[name].tolist()
        with pytest.raises(InputError, match=r"kind.*fat"):
            read_column(path, "oil")
    for content in ("fat\n1\nNaN\n2\n", "fat\n1\n\n2\n", "fat\n1.5\n2g\n2\n"):
        (tmp_path / "y.csv").write_text(content)
        with pytest.raises(InputError, match=r"Line 3 has (no target|.2g)"):
            read_column(tmp_path / "y.csv")


FRAMES = {
    "numbered": pd.DataFrame(REALS),
    "labels": FRAME.assign(id=np.arange(12) + 1000, label=np.arange(12) % 3, kind=KINDS),
    "numbered, with labels": pd.DataFrame(REALS).assign(label=np.arange(12) % 3),
    "dates": FRAME.assign(day=pd.Timestamp(2024, 1, 2), kind=pd.Categorical(KINDS)),
    "numbers as text": FRAME.astype({"x3": str, "x4": object, "x5": "Float64"}),
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_gives_what_its_files_give(tmp_path, name):
    frame, told = FRAMES[name].set_axis(np.arange(12) ** 2), []
    frame.to_csv(tmp_path / "a.csv", index=False, header=name != "numbered")
    with warnings.catch_warnings(action="ignore"):  # About names that are not all text.
        frame.to_parquet(tmp_path / "a.parquet")
    for source in (frame, *tmp_path.iterdir()):
        options = Options(label_column="auto")
        stored = (read_frame if source is frame else read_stored)(source, options)
        np.testing.assert_array_equal(stored.values, REALS)
        told.append([guess for guess in options.guesses if "for a header" not in guess])
    assert told[0] == told[1] == told[2]


def test_a_frames_faults_and_summaries():
    holed = FRAME.astype("Float64").mask(REALS[2, 1] == FRAME)
    with pytest.raises(InputError, match=r"column 2 \('x1'\).*Set gaps"):
        read_frame(holed, Options())
    for frame in (pd.DataFrame(), FRAME[:0], pd.DataFrame({"kind": KINDS})):
        with pytest.raises(InputError, match="of numbers"):
            read_frame(frame, Options())
    summarised = pd.concat([FRAME, FRAME.agg(["mean", "max"])])
    np.testing.assert_array_equal(read_frame(summarised, Options()).values, REALS)
    np.testing.assert_array_equal(read_frame(FRAME * 1j, Options()).values, REALS * 1j)


def test_an_array_is_checked_as_a_file_is():
    masked = np.ma.masked_array(GREY, GREY[1, 2] == GREY)
    with pytest.raises(InputError, match=r"fill value.*Set gaps"):
        read_array(masked, Options())
    stored = read_array(masked, Options(gaps="drop_signals"))
    assert (type(stored.values), stored.full_scale) == (np.ndarray, 255)
    np.testing.assert_array_equal(stored.values, np.where(masked.mask, np.nan, GREY))
    for bad, message in (([[1, 2], [3]], "one length"), (KINDS, "of numbers"), ([], "empty")):
        with pytest.raises(InputError, match=message):
            read_array(bad, Options())
