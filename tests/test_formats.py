"""NetCDF, recordings, sheets and Parquet give their stored values, or name what they need."""

import sys
import wave

import h5py
import netCDF4
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import tifffile
import wfdb

from csbench import InputError, load_signals
from csbench.files.read import read_matrix

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:::wfdb")

FIELD = np.arange(80).reshape(8, 10)
REALS = np.random.default_rng(0).standard_normal((12, 6)).round(6)
FRAME = pd.DataFrame(REALS).add_prefix("x")
KINDS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"]


def netcdf(path, kind, stored, fill=None, **attributes):
    with netCDF4.Dataset(path, "w", format=kind) as root:
        for name, size in (("time", 8), ("x", 10), ("two", 2)):
            root.createDimension(name, size)
        root.createVariable("time", "f8", "time").bounds = "spans"
        root.createVariable("spans", "f8", ("time", "two"))
        root.createVariable("depth", "f8", ("time", "x"))
        field = root.createVariable("field", stored.dtype, ("time", "x"), fill_value=fill)
        field[: len(stored)] = stored
        field.setncatts({"coordinates": "depth", **attributes})
    return path


@pytest.mark.parametrize("kind", KINDS)
def test_netcdf_is_unpacked_and_its_coordinates_are_no_signals(tmp_path, kind):
    path = netcdf(tmp_path / "x", kind, FIELD.astype("i2"), scale_factor=0.5, add_offset=3.0)
    np.testing.assert_array_equal(load_signals(path), FIELD / 2 + 3)
    netcdf(path, kind, (FIELD + 40000).astype("i2"), _Unsigned="true")
    np.testing.assert_array_equal(load_signals(path), FIELD + 40000)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="truncated"):
        load_signals(path)


@pytest.mark.parametrize("kind", KINDS[::3])
@pytest.mark.parametrize(
    ("rows", "marks"), [(8, {"fill": 75}), (8, {"missing_value": np.float32(75)}), (7, {})]
)
def test_netcdf_gaps(tmp_path, kind, rows, marks):
    path = netcdf(tmp_path / "x", kind, FIELD[:rows].astype("f4"), **marks)
    with pytest.raises(InputError, match=r"Entry \[7, .*fill value.*Set gaps"):
        load_signals(path)
    np.testing.assert_array_equal(load_signals(path, gaps="drop_signals"), FIELD[:7])


def test_a_netcdf_mark_of_another_type(tmp_path):
    path = netcdf(tmp_path / "x", "NETCDF4", np.where(FIELD == 75, 1e20, FIELD).astype("f4"))
    with h5py.File(path, "r+") as root:
        root["field"].attrs["missing_value"] = 1e20
    np.testing.assert_array_equal(load_signals(path, gaps="drop_signals"), FIELD[:7])


def test_a_lone_coordinate_is_the_signal(tmp_path):
    with netCDF4.Dataset(tmp_path / "x", "w") as root:
        root.createDimension("ecg", 80)
        root.createVariable("ecg", "f8", "ecg")[:] = FIELD.ravel()
    np.testing.assert_array_equal(load_signals(tmp_path / "x", window=10), FIELD)


def test_a_netcdf_byte_may_be_255(tmp_path):
    path = netcdf(tmp_path / "x", "NETCDF4", (255 - FIELD).astype("u1"))
    np.testing.assert_array_equal(load_signals(path), 255 - FIELD)


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_wav_keeps_its_stored_scale_and_channels(tmp_path, width):
    samples = (FIELD.reshape(2, 40) - (40 if width > 1 else 0)) * 200 ** (width - 1)
    with wave.open(str(tmp_path / "x"), "wb") as sound:
        sound.setparams((2, width, 8000, 0, "NONE", ""))
        frames = (int(x).to_bytes(width, "little", signed=width > 1) for x in samples.T.flat)
        sound.writeframes(b"".join(frames))
    np.testing.assert_array_equal(load_signals(tmp_path / "x"), samples)
    np.testing.assert_array_equal(
        load_signals(tmp_path / "x", variable=2, window=8).flat, samples[1]
    )
    (tmp_path / "x").write_bytes((tmp_path / "x").read_bytes()[:-24])
    with pytest.raises(InputError, match="truncated"):
        load_signals(tmp_path / "x")


def test_wav_of_floats_or_compressed(tmp_path):
    path = tmp_path / "x.wav"
    scipy.io.wavfile.write(path, 8000, REALS.ravel())
    np.testing.assert_array_equal(load_signals(path, window=6), REALS)
    content = path.read_bytes()
    path.write_bytes(content[:20] + b"\x07" + content[21:])  # μ-law
    with pytest.raises(InputError, match=r"compressed. Save it as PCM"):
        load_signals(path)


def record(folder, digital, kind="212"):
    scale = {"adc_gain": [200.0] * 2, "baseline": [1024] * 2, "fmt": [kind] * 2}
    wfdb.wrsamp(
        "r", 360, ["mV"] * 2, ["MLII", "V5"], d_signal=digital.T, write_dir=str(folder), **scale
    )
    return folder / "r.hea"


@pytest.mark.parametrize(("kind", "gap"), [("212", -2048), ("16", -32768)])
def test_wfdb_gives_digital_values_by_either_file(tmp_path, kind, gap):
    digital = FIELD.reshape(2, 40) * 7 + 900
    header = record(tmp_path, digital, kind)
    for path in (header, header.with_suffix(".dat")):
        np.testing.assert_array_equal(load_signals(path), digital)
    np.testing.assert_array_equal(load_signals(header, variable="V5", window=8).flat, digital[1])
    with pytest.raises(InputError, match=r"one of: MLII .*, V5"):
        load_signals(header, variable="II")
    digital[0, 3] = gap
    signals = load_signals(record(tmp_path, digital, kind), window=8, gaps="drop_signals")
    np.testing.assert_array_equal(signals, digital.reshape(-1, 8)[1:])
    header.with_suffix(".dat").unlink()
    with pytest.raises(InputError, match=r"needs .*r\.dat"):
        load_signals(header)


@pytest.mark.parametrize(
    ("header", "line", "expected"),
    [
        ("@classLabel true 1 2", "{},2.5,3:1", [2.5, 3]),
        ("@classLabel false", "{},2.5,3", [2.5, 3]),
        ("@targetLabel true", "{},2.5:3,4:0.7", [2.5, 3, 4]),
        (
            "@timeStamps true\n@classLabel true a",
            "(2020-01-01 10:00,{}),(2020-01-01 11:00,7):a",
            [7],
        ),
    ],
)
def test_ts_keeps_every_sample(tmp_path, header, line, expected):
    lines = ["# A note: 1,2", "@problemName Made", header, "@data", *map(line.format, (8, 9))]
    (tmp_path / "x").write_text("\n".join(lines))
    assert load_signals(tmp_path / "x").tolist() == [[8, *expected], [9, *expected]]


def test_ts_gaps_and_truncation(tmp_path):
    path, start = tmp_path / "x.ts", "@classLabel true a\n@data\n1,2,3:a\n"
    path.write_text(start + "4,?,6:a\n7,8:a\n")
    with pytest.raises(InputError, match="Set gaps"):
        load_signals(path)
    assert load_signals(path, gaps="drop_positions").tolist() == [[1], [4], [7]]
    path.write_text(start + "4,5")
    with pytest.raises(InputError, match="Line 4 lacks"):
        load_signals(path)


def test_sheets_are_chosen_by_variable(tmp_path):
    path = tmp_path / "x.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(["Measured in March"]).to_excel(
            book, sheet_name="Notes", header=False, index=False
        )
        FRAME.assign(day=pd.Timestamp(2024, 1, 2)).to_excel(
            book, sheet_name="A", index=False, startrow=2, startcol=1
        )
    np.testing.assert_array_equal(load_signals(path), REALS)
    np.testing.assert_array_equal(load_signals(path, decimal="comma"), REALS)
    book = openpyxl.load_workbook(path)
    book.copy_worksheet(book["A"])["C5"] = "#N/A"
    book["A"]["Z900"].number_format = "0.0"
    book.save(path)
    with pytest.raises(InputError, match=r"several sheets.*one of: A, A Copy"):
        load_signals(path)
    with pytest.raises(InputError, match="no sheet 'B'"):
        load_signals(path, variable="B")
    with pytest.raises(InputError, match="Line 5, column 3"):
        load_signals(path, variable="A Copy")
    np.testing.assert_array_equal(read_matrix(path, "A"), REALS)


@pytest.mark.parametrize("save", [pd.DataFrame.to_excel, pd.DataFrame.to_parquet])
def test_sheets_and_parquet_follow_the_rules_of_tables(tmp_path, save):
    path = tmp_path / "x.xlsx"
    save(FRAME.assign(label=np.arange(12) % 3, kind="oak"), path, index=False)
    with pytest.warns(UserWarning, match="Dropped column 7"):
        np.testing.assert_array_equal(load_signals(path), REALS)
    save(FRAME.assign(Sugar=REALS[:, 0] + 99), path, index=False)
    with pytest.raises(InputError, match=r"Sugar.*Set label_column to 6"):
        load_signals(path)
    np.testing.assert_array_equal(load_signals(path, label_column=6), REALS)
    save(FRAME.replace(REALS[2, 1], np.nan), path, index=False)
    with pytest.raises(InputError, match=r"Line 4, column 2 \('x1'\).*Set gaps"):
        load_signals(path)
    np.testing.assert_array_equal(load_signals(path, gaps="drop_signals"), np.delete(REALS, 2, 0))


def test_a_sheet_as_pandas_writes_it(tmp_path):
    for index in (True, False):
        pd.DataFrame(REALS).to_excel(tmp_path / "x.xlsx", index=index)
        with pytest.warns(UserWarning, match=r"line 1|column 1"):
            np.testing.assert_array_equal(load_signals(tmp_path / "x.xlsx"), REALS)


def test_parquet_index_columns_and_lists(tmp_path):
    for frame in (
        pd.DataFrame(REALS).rename(columns=str),
        FRAME.set_index([np.arange(12) ** 2, REALS[:, 0]]),
        pd.DataFrame({"signal": list(REALS), "kind": "oak"}),
    ):
        frame.to_parquet(tmp_path / "x")
        np.testing.assert_array_equal(load_signals(tmp_path / "x"), REALS)
    with pytest.raises(InputError, match="max_gigabytes"):
        load_signals(tmp_path / "x", max_gigabytes=1e-7)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    FRAME.to_parquet(tmp_path / "x")
    paths = {"parquet": tmp_path / "x", "wfdb": record(tmp_path, FIELD.reshape(2, 40))}
    for module in ("pyarrow.parquet", "wfdb"):
        monkeypatch.setitem(sys.modules, module, None)
    for extra, path in paths.items():
        with pytest.raises(InputError, match=rf"pip install '\.\[{extra}\]'"):
            load_signals(path)


def test_an_attribute_of_the_root_makes_no_netcdf(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as root:
        root["x"], root.attrs["scale_factor"] = FIELD.astype(np.float16), 4
    np.testing.assert_array_equal(load_signals(tmp_path / "a.h5"), FIELD)


def test_without_filling_a_types_largest_value_is_no_gap(tmp_path):
    values = np.where(FIELD == 3, 65535, FIELD).astype(np.uint16)
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as root:
        root.createDimension("a", 8), root.createDimension("b", 10)
        root.createVariable("v", "u2", ("a", "b"), fill_value=False)[:] = values
    np.testing.assert_array_equal(load_signals(tmp_path / "a.nc"), values)


def test_a_column_of_records_is_spread_over_columns(tmp_path):
    pd.DataFrame({"signal": FRAME.to_dict("records")}).to_parquet(tmp_path / "a.parquet")
    np.testing.assert_array_equal(load_signals(tmp_path / "a.parquet"), REALS)


def test_a_tiffs_fill_value_is_a_gap_and_imagejs_tint_is_ignored(tmp_path):
    stack = FIELD.reshape(2, 4, 10).astype(np.uint8)
    tifffile.imwrite(tmp_path / "geo.tif", stack, extratags=[(42113, "s", 0, "79")])
    with pytest.raises(InputError, match="fill value"):
        load_signals(tmp_path / "geo.tif")
    green = np.outer([0, 256, 0], np.arange(256)).astype(np.uint16)
    tifffile.imwrite(tmp_path / "green.tif", stack, imagej=True, colormap=green)
    np.testing.assert_array_equal(load_signals(tmp_path / "green.tif"), FIELD.reshape(2, 40))


@pytest.mark.parametrize("kind", KINDS[:3])
@pytest.mark.parametrize("words", [0, 1000, 3000, 5000])
def test_a_small_classic_file_is_read_unless_a_byte_is_missing(tmp_path, kind, words):
    path = netcdf(tmp_path / "x", kind, FIELD.astype("f4"), comment="x" * words)
    np.testing.assert_array_equal(load_signals(path), FIELD)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(InputError, match="It is truncated"):
        load_signals(path)


def hdf5(path, _, stored, **attributes):
    with h5py.File(path, "w") as root:
        root.create_dataset("field", data=stored, compression="lzf").attrs.update(attributes)
    return path


@pytest.mark.parametrize("save", [netcdf, hdf5])
@pytest.mark.parametrize(
    ("stored", "attributes", "expected"),
    [
        (FIELD.astype("f4") / 690, {"valid_range": [0, 0.1]}, FIELD[:7].astype("f4") / 690),
        (FIELD.astype("i2"), {"valid_max": 69.5}, FIELD[:7]),
        (FIELD.astype("f4"), {"missing_value": "75"}, FIELD[:7]),
        (FIELD.astype("f4"), {"missing_value": "unknown"}, FIELD),
        (FIELD / 10, {"missing_value": np.float32(7.7)}, FIELD[:7] / 10),
        (FIELD.astype("i2") * 300, {"scale_factor": np.int16(10)}, FIELD * 3000),
        (FIELD.astype("i2"), {"scale_factor": 0.5, "valid_range": [0.0, 69]}, FIELD[:7] / 2),
        (FIELD.astype("i2"), {"add_offset": 200.0, "valid_range": [150.0, 269]}, FIELD[:7] + 200),
        (
            (FIELD + 176).astype("i1"),
            {"_Unsigned": "true", "valid_max": np.int8(-11)},
            FIELD[:7] + 176,
        ),
    ],
    ids=range(9),
)
def test_attributes_of_any_type_are_applied(tmp_path, save, stored, attributes, expected):
    path = save(tmp_path / "x", "NETCDF4", stored, **attributes)
    np.testing.assert_array_equal(load_signals(path, gaps="drop_signals"), expected)


def test_one_datasets_attributes_leave_the_others_alone(tmp_path):
    with h5py.File(hdf5(tmp_path / "x", None, FIELD, scale_factor=2.0), "r+") as root:
        root["z"] = FIELD * 1j
    np.testing.assert_array_equal(load_signals(tmp_path / "x", variable="z"), FIELD * 1j)


def test_the_advice_for_a_land_mask_keeps_every_signal(tmp_path):
    path = netcdf(tmp_path / "x", "NETCDF4", np.where(FIELD % 10, FIELD, -1).astype("i2"), fill=-1)
    with pytest.raises(InputError, match=r"data\.gaps=drop_positions"):
        load_signals(path)
    np.testing.assert_array_equal(load_signals(path, gaps="drop_positions"), FIELD[:, 1:])


@pytest.mark.parametrize("size", [0x7FFFF024, 0x7FFFFFFF, 0x80000024, 0xFFFFFFFF])
def test_a_piped_wav_declares_no_true_size(tmp_path, size):
    scipy.io.wavfile.write(tmp_path / "x", 8000, FIELD.T.astype("i2"))
    content = bytearray((tmp_path / "x").read_bytes())
    content[4:8], content[40:44] = size.to_bytes(4, "little"), (size - 36).to_bytes(4, "little")
    (tmp_path / "x").write_bytes(content)
    np.testing.assert_array_equal(load_signals(tmp_path / "x"), FIELD)


def lead(folder, name, digital, scale="200/mV", form="16"):
    digital.astype(">i2" if form == "61" else "<i2").tofile(folder / f"{name}.dat")
    text = f"{name} 1 250 {digital.size}\n{name}.dat {form} {scale} 16 0 0 0 0 II\n"
    (folder / f"{name}.hea").write_text(text)
    return folder / f"{name}.hea"


def test_wfdb_in_big_endian(tmp_path):
    path = lead(tmp_path, "big", FIELD * 7 - 99, "33.3(7)/mV", form="61")
    np.testing.assert_array_equal(load_signals(path, window=10), FIELD * 7 - 99)


@pytest.mark.parametrize("start", ["m/2 1 250 80\n", "m/3 1 250 80\nlayout 0\n"])
def test_wfdb_segments_are_put_on_one_scale(tmp_path, start):
    (tmp_path / "layout.hea").write_text("layout 1 250 0\n~ 0 50/mV 16 0 0 0 0 II\n")
    (tmp_path / "m.hea").write_text(start + "a 40\nb 40\n")
    lead(tmp_path, "a", FIELD[:4])
    lead(tmp_path, "b", FIELD[4:] * 2 + 9, "400(9)/mV")
    np.testing.assert_array_equal(load_signals(tmp_path / "m.hea", window=10), FIELD)
    lead(tmp_path, "b", FIELD[4:], "200/uV")
    with pytest.raises(InputError, match=r"different units. Name a segment"):
        load_signals(tmp_path / "m.hea", window=10)


def test_formulas_without_a_stored_value_are_named(tmp_path):
    FRAME.assign(product="=A2*B2").to_excel(tmp_path / "x.xlsx", index=False)
    with pytest.warns(UserWarning, match=r"formulas with no stored value: =A2\*B2"):
        np.testing.assert_array_equal(load_signals(tmp_path / "x.xlsx"), REALS)
    FRAME.replace(REALS[2, 1], "=A2").to_excel(tmp_path / "x.xlsx", index=False)
    with pytest.raises(InputError, match=r"Line 4, column 2 .* is '=A2'"):
        load_signals(tmp_path / "x.xlsx")
