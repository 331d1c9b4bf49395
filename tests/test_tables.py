"""A table gives the clean file's values or a message that names the cause."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from table_layouts import DIALECTS, table_of

from csbench import InputError, load_signals
from csbench.files.read import read_matrix

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = ["1.5,-2.25,1234.5", "0.125,3,4.75", "7.5,8.5,-9", "-0.75,6.5,2.1"]
CLEAN = np.array([row.split(",") for row in ROWS], dtype=float)
BODY = "\n".join(ROWS) + "\n"
GERMAN = BODY.replace(",", ";").replace(".", ",")
REALS = np.random.default_rng(0).standard_normal((12, 9))
WHOLE = np.random.default_rng(0).integers(0, 256, (40, 16))


def each(template, body=BODY):
    return "".join(template.format(row, at) + "\n" for at, row in enumerate(body.splitlines()))


def text_of(array):
    return "".join(",".join(f"{value:.17g}" for value in row) + "\n" for row in array)


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_signals(path, **options)

    return load


SAME = {
    "plain": BODY,
    "bom": BODY.encode("utf-8-sig"),
    "utf-16": ("a,b,c\n" + BODY).replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": BODY.encode("utf-16-be"),
    "cp1252": ("Größe,µV,é\n" + BODY).encode("cp1252"),
    "utf-32": BODY.encode("utf-32"),
    "a byte that cp1252 lacks": ("Ťuk,b,c\n" + BODY).encode("cp1250"),
    "shift-jis": ("温度,湿度,気圧\n" + BODY).encode("shift_jis"),
    "crlf": BODY.replace("\n", "\r\n"),
    "cr": BODY.replace("\n", "\r"),
    "semicolons": BODY.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas, labels": "Art;a;b;c\n" + each("Hund {1};{0}", GERMAN),
    "decimal commas, tabs": GERMAN.replace(";", "\t"),
    "decimal commas, spaces": GERMAN.replace(";", " "),
    "decimal commas, quoted": each('"{0}"', GERMAN.replace(";", '","')),
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands commas": BODY.replace("1234.5", '"1,234.5"'),
    "aligned": each("   {0}  ", BODY.replace(",", "  \t ")),
    "spaces after commas": BODY.replace(",", ", "),
    "tabs after commas": BODY.replace(",", ",\t"),
    "trailing delimiter": "a,b,c\n" + each("{0},"),
    "some trailing delimiters": BODY.replace("4.75", "4.75,"),
    "empty first column": each(",{0}"),
    "sep line": "sep=;\n" + GERMAN,
    "comments": "# 1,2,3\n% note\n" + BODY + "# end\n",
    "blank rows": "\n\n" + BODY.replace("\n", "\n\n  \n,,\n"),
    "title": "Run 3, 12 March 2024\n\na,b,c\n" + BODY,
    "title, no header": "My signals\n" + BODY,
    "title with a number, spaces": "Experiment 3\n" + BODY.replace(",", " "),
    "title one word short, spaces": "My signals\n" + BODY.replace(",", " "),
    "padded title": "Signals,,\n,,\na,b,c\n" + BODY,
    "notes": "Rate,360\nRows,4\na,b,c\n" + BODY,
    "units": "a,b,c\nmV,mV,-\n" + BODY,
    "dashes for units": "a,b,c\n-,-,-\n" + BODY,
    "names with units": "400nm,410nm,420nm\n" + BODY,
    "names like a signature": "P1 P2 P3\n" + BODY.replace(",", " "),
    "names like a bitmap": "BMI,b,c\n" + BODY,
    "pandas header": "0,1,2\n" + BODY,
    "pandas header and index": ",0,1,2\n" + each("{1},{0}"),
    "pandas index": ",a,b,c\n" + each("{1}7,{0}"),
    "pandas index, saved twice": ",Unnamed: 0,a,b,c\n" + each("{1},{1},{0}"),
    "pandas index, no header": each("{1},{0}"),
    "pandas header and a label": "0,1,2,y\n" + each("{0},cat"),
    "pandas header and a named label": "0,1,2,label\n" + each("{0},{1}"),
    "R": '"a" "b" "c"\n' + each('"{1}" {0}', BODY.replace(",", " ")),
    "wavelengths and names": "name,400,410,425\n" + each("leaf {1},{0}"),
    "labels with a hash": each("#{1},{0}"),
    "title over a pandas header, spaces": "My three signals\n0 1 2\n" + BODY.replace(",", " "),
    "text labels": each('"a, b",{0}'),
    "file names": each("00{1}.png,{0}"),
    "dates": each("0{1}.02.2024,{0},2024-01-0{1} 10:00"),
    "labels with underscores": each("1_{1},{0}"),
    "a class called mean": each("mean,{0}"),
    "named labels": "a,b,c,Class\n" + each("{0},{1}"),
    "time": "time (s),a,b,c\n" + each("0.{1},{0}"),
    "total": "name,a,b,c\n" + each("x,{0}") + "Total,8.375,15.75,1232.35\n",
    "footer": BODY + "\nSource: our lab\n",
    "minus sign": BODY.replace("-", "−"),
    "fortran": BODY.replace("1234.5", "1.2345D+03"),
}


@pytest.mark.parametrize("name", SAME)
def test_variants_give_the_clean_values(load, name):
    np.testing.assert_array_equal(load(SAME[name]), CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BODY.replace("8.5", "nan"), "Line 3, column 2, is 'nan'"),
        (BODY.replace("1.5", "inf"), "Line 1, column 1, is 'inf'"),
        (BODY.replace("8.5", "1e999"), "Line 3, column 2, is '1e999'"),
        (BODY.replace("8.5", ""), "Line 3, column 2, is empty"),
        (BODY.replace("1.5", ""), "Line 1, column 1, is empty"),
        (BODY.replace("1234.5", ""), "Line 1, column 3, is empty"),
        (BODY.replace("1.5", "oops"), "Line 1, column 1, is 'oops'"),
        (BODY.replace("7.5", "#N/A"), "Line 3, column 1, is '#N/A'"),
        (BODY.replace("8.5", "1_0"), "Line 3, column 2, is '1_0'"),
        ("nan,nan,nan\n" + BODY, "Line 1, column 1"),
        (each("{0},nan"), "Line 1, column 4"),
        (each("{0},{1}.5 V"), "Line 1, column 4"),
        ("a,b,c,d\n" + each("{0},"), r"Line 2, column 4 \('d'\), is empty"),
        ("n,a,b,c\nx,,,\n" + each("x,{0}"), "Line 2, column 2"),
        ("1,2\n" + BODY, "Line 1 has 2 cells, where other rows have 3"),
        (BODY + "1,2", "Line 5 has 2 cells"),
        (BODY.replace("8.5", "8,5"), "Line 3 has 4 cells"),
        (GERMAN.replace("8,5", "8.5"), "Line 3, column 2, is '8.5', but the decimal mark"),
        (each("{0},x").replace("4.75,x", '4.75,"x'), "Line 2 opens a quotation"),
        ('a\n1.5\n""\n2.5\n', "Line 3, column 1 .* is empty"),
        ("a,b\n1,5,2,25\n3,5,4,75\n", "both delimiters and decimal marks"),
        ("a,b,c\n", "no rows of numbers"),
        ("", "empty"),
        ("1.5,2.5\n1.5,2.5\n", "two distinct"),
        ("%%MatrixMarket matrix coordinate real\n2 2 1\n1 1 3\n", "Matrix Market"),
        ("# Created by Octave\n" + "# type: matrix\n1 2\n3 4\n" * 2, "save -v7"),
    ],
)
def test_faults_are_located(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


SUMMED = np.vstack([CLEAN, CLEAN.sum(axis=0)])
SPECTRA = np.vstack([np.arange(400, 490, 10), REALS])
TIMED = np.column_stack([np.arange(12) / 360, REALS])
LABELLED = np.column_stack([np.arange(40) % 10, WHOLE])
ONE_CLASS = np.column_stack([np.ones(12), REALS])


@pytest.mark.parametrize(
    ("content", "option", "readings"),
    [
        (
            "1.234;5\n6;7\n",
            "decimal",
            {"point": [[1.234, 5], [6, 7]], "comma": [[1234, 5], [6, 7]]},
        ),
        (
            "1,234 5\n6 7\n",
            "decimal",
            {"comma": [[1.234, 5], [6, 7]], "point": [[1234, 5], [6, 7]]},
        ),
        ("0,1,2\n5,3,8\n9,4,4\n", "header", {True: [[5, 3, 8], [9, 4, 4]]}),
        (text_of(SPECTRA), "header", {True: REALS, False: SPECTRA}),
        (text_of(SUMMED), "footer", {True: CLEAN, False: SUMMED}),
        (text_of(TIMED), "label_column", {0: REALS, "none": TIMED}),
        (text_of(LABELLED), "label_column", {0: WHOLE, None: LABELLED}),
        (text_of(ONE_CLASS), "label_column", {0: REALS, "none": ONE_CLASS}),
    ],
    ids=range(8),
)
def test_what_is_ambiguous_names_the_option_that_settles_it(load, content, option, readings):
    with pytest.raises(InputError, match=rf"Set {option} to .*data\.{option}="):
        load(content)
    for value, expected in readings.items():
        np.testing.assert_array_equal(load(content, **{option: value}), expected)


@pytest.mark.parametrize("edge", [0, 9])
def test_numeric_labels_are_dropped_and_said(load, tmp_path, edge):
    table = np.insert(REALS, edge, np.arange(12) % 3 - 1, axis=1)
    with pytest.warns(UserWarning, match=f"table: Dropped column {edge + 1}.*labels"):
        np.testing.assert_array_equal(load(text_of(table)), REALS)
    np.testing.assert_array_equal(load(text_of(table), label_column="none"), table)
    np.testing.assert_array_equal(read_matrix(tmp_path / "table"), table)


def test_signals_that_resemble_labels_or_headers_are_kept(load, squares):
    waves = np.sin(np.outer(np.arange(1, 9), np.arange(20) / 7))  # All start at zero.
    for signals in (waves, squares, WHOLE, np.arange(40).reshape(10, 4), np.eye(5)):
        np.testing.assert_array_equal(load(text_of(signals)), signals)


def test_label_columns_by_name_or_position(load):
    content = "Kind,a,b,c,weight\n" + each("{1},{0},0.{1}").replace("2,7.5", "x,7.5")
    np.testing.assert_array_equal(load(content, label_column=["kind", -1]), CLEAN)
    with pytest.raises(InputError, match=r"no column 'd'.*one of: Kind, a, b, c, weight"):
        load(content, label_column="d")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le"])
def test_a_minus_sign_in_a_few_bytes(load, encoding):
    assert load("−10,1.5\n0.4,10.45\n".encode(encoding)).tolist() == [[-10, 1.5], [0.4, 10.45]]


def test_one_column_with_decimal_commas(load):
    signals = load("ecg\n1,5\n2,25\n3\n4,5\n", decimal="comma", window=2)
    assert signals.tolist() == [[1.5, 2.25], [3, 4.5]]
    with pytest.raises(InputError, match="Set decimal to comma"):
        load("ecg\n1,5\n2,25\n3,75\n4,5\n", window=2)


def test_a_fault_far_down_a_long_table_is_found(load):
    with pytest.raises(InputError, match="Line 8001, column 4"):
        load(each("{0},", BODY * 2000) + "1,5,2,4\n")


@given(
    seed=st.integers(0, 1000),
    shape=st.tuples(st.integers(5, 12), st.integers(3, 12)),
    dialect=st.sampled_from(
        [(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", "."), ("|", ".")]
    ),
    header=st.booleans(),
    index=st.booleans(),
    labels=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_whatever_pandas_writes_comes_back(
    tmp_path_factory, seed, shape, dialect, header, index, labels, encoding
):
    signals = np.random.default_rng(seed).standard_normal(shape) * 10.0 ** (seed % 9 - 6)
    frame = pd.DataFrame(signals)
    if labels:
        frame["kind"] = [("é b", "c")[row % 2] for row in range(len(frame))]
    path = tmp_path_factory.mktemp("pandas") / "table.csv"
    sep, decimal = dialect
    frame.to_csv(path, sep=sep, decimal=decimal, header=header, index=index, encoding=encoding)
    np.testing.assert_array_equal(load_signals(path), signals)


@pytest.mark.parametrize("axis", [4000 - 10 * np.arange(10), 400.5 + np.arange(10) ** 1.3])
def test_a_falling_or_uneven_axis_is_never_silently_a_signal(tmp_path, axis):
    values = np.random.default_rng(0).integers(0, 256, (12, 10))
    np.savetxt(tmp_path / "spectra.csv", np.vstack([axis, values]), fmt="%g", delimiter=",")
    with pytest.raises(InputError, match="header"):
        load_signals(tmp_path / "spectra.csv")
    assert np.array_equal(load_signals(tmp_path / "spectra.csv", header=True), values)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_names_survive_each_encoding(load, encoding):
    content = ("Größe in €,a,b,c\n" + each("0.{1},{0}")).encode(encoding)
    np.testing.assert_array_equal(load(content, label_column="Größe in €"), CLEAN)


SPECTRUM = 0.1 + 0.05 * np.random.default_rng(1).standard_normal((12, 30))
BANDS = [f"band{at}" for at in range(30)]
NANOMETRES = 900 + 27.59 * np.arange(30)
CLOCK = (np.arange(30) / 360).round(3)
SUGAR = np.random.default_rng(2).uniform(10, 20, 12).round(1)


def frame_of(above=None, before=None, after=None):
    frame = pd.DataFrame(SPECTRUM, [f"blend {at}" for at in range(12)], BANDS)
    frame = pd.DataFrame(before or {}, frame.index).join(frame).assign(**after or {})
    return pd.concat([pd.DataFrame(above, BANDS).T, frame]) if above else frame


def settled(load, content, **options):
    """Do as each question says, to leave out what it names."""
    for _ in range(4):
        try:
            return load(content, **options)
        except InputError as error:
            advice = re.search(r"Set (\w+) to (\S+) to drop it", str(error))
            if not advice or advice[1] in options:
                raise
            options[advice[1]] = yaml.safe_load(advice[2])


DOUBTFUL = {
    "an axis": (frame_of(above={"nm": NANOMETRES}), "nm"),
    "a rounded clock": (frame_of(above={"elapsed": CLOCK}), "elapsed"),
    "two axes": (frame_of(above={"nm": NANOMETRES, "cm": 1e7 / NANOMETRES}), "nm.*cm"),
    "a reference value": (frame_of(before={"Sugar": SUGAR}), "Sugar"),
    "one on the same scale": (frame_of(after={"Sugar": SUGAR / 99}), "Sugar"),
    "two of them": (frame_of(after={"Oil": SUGAR, "Fat": SUGAR[::-1]}), "Fat.*Oil"),
    "one at each edge": (frame_of(before={"Oil": SUGAR}, after={"Fat": SUGAR}), "Oil"),
    "one beside labels": (frame_of(before={"id": SUGAR // 1, "Oil": SUGAR}), "Oil"),
}


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("name", DOUBTFUL)
def test_an_odd_edge_is_asked_about_whichever_way_the_signals_run(load, name, axis):
    frame, named = DOUBTFUL[name]
    content = (frame.T if axis else frame).to_csv()
    with pytest.raises(InputError, match=f"{named}.*to keep it") as question:
        load(content, sample_axis=axis)
    np.testing.assert_array_equal(settled(load, content, sample_axis=axis), SPECTRUM)
    option, keep = re.search(r"Set (\w+) to .* or (\S+) to keep", str(question.value)).groups()
    if name != "one at each edge":
        kept = load(content, sample_axis=axis, **{option: yaml.safe_load(keep)})
        np.testing.assert_array_equal(kept, frame.drop(columns="id", errors="ignore"))


def test_header_true_does_not_let_a_second_axis_through(load):
    content = text_of(np.vstack([NANOMETRES, 1e7 / NANOMETRES, SPECTRUM]))
    with pytest.raises(InputError, match=r"line 2.*Set header to 2"):
        load(content, header=True)
    np.testing.assert_array_equal(load(content, header=2), SPECTRUM)


def test_an_axis_behind_an_index_or_beside_each_signal(load):
    frame = pd.DataFrame(SPECTRUM[:3].T)
    frame.insert(0, "Wavelength (nm)", NANOMETRES)
    repeated = text_of(np.insert(SPECTRUM[:3], [0, 1, 2], NANOMETRES, axis=0).T)
    for content in (frame.to_csv(), repeated):
        np.testing.assert_array_equal(settled(load, content, sample_axis=1), SPECTRUM[:3])


@pytest.mark.parametrize("ones", [[4], [2, 9]])
def test_a_mostly_zero_column_is_not_dropped_as_labels(load, ones):
    table = np.column_stack([np.isin(np.arange(12), ones), SPECTRUM[:, :4]])
    with pytest.raises(InputError, match=r"column 1.*label_column"):
        load(text_of(table))
    np.testing.assert_array_equal(load(text_of(table), label_column="none"), table)


@pytest.mark.parametrize("last", ["Max", "Min", "Std", "Median"])
@pytest.mark.parametrize("second", ["#7 oak", "% fat", "//b"])
def test_rows_with_names_like_comments_or_summaries_are_kept(load, second, last):
    frame = frame_of().rename({"blend 1": second, "blend 11": last})
    with pytest.warns(UserWarning, match="Kept line"):
        np.testing.assert_array_equal(load(frame.to_csv()), SPECTRUM)


@pytest.mark.parametrize("axis", [0, 1])
def test_true_summaries_are_dropped(load, axis):
    frame = frame_of()
    frame = pd.concat([frame, frame.agg(["sum", "mean", "std", "max"]).round(3)])
    with pytest.warns(UserWarning, match="summarises") as caught:
        signals = load((frame.T if axis else frame).to_csv(), sample_axis=axis)
    np.testing.assert_array_equal(signals, SPECTRUM)
    assert len(caught) == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BODY.replace("7.5", ",,\n7.5"), "empty row.*line 3"),
        (BODY.replace(",", ",,"), "empty column"),
        (SAME["pandas header"], "Dropped line 1"),
        (SAME["pandas index"], "Dropped column 1"),
        (SAME["notes"], "line 1, 2"),
        (SAME["footer"], "line 6 for a footer"),
        ("#1.5,2,3\n" + BODY, "Skipped line 1"),
    ],
    ids=range(7),
)
def test_a_guess_is_a_warning(load, content, message):
    with pytest.warns(UserWarning, match=message):
        np.testing.assert_array_equal(load(content), CLEAN)


def test_a_clean_table_gives_no_warning(load, squares):
    decays = np.exp(-np.outer(np.arange(1, 4), np.linspace(0, 1, 50)))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for content in (BODY, GERMAN, frame_of().to_csv(), text_of(squares), text_of(WHOLE)):
            load(content)
        np.testing.assert_array_equal(load(text_of(decays.T), sample_axis=1), decays)
        load(SAME["pandas header and index"], header=True, label_column=0)


@pytest.mark.parametrize("gap", ["", "NaN", "#N/A"])
def test_gaps_can_be_left_out(load, gap):
    content = "a,b,c\n" + BODY.replace("-2.25", gap)
    with pytest.raises(InputError, match=r"Line 2, column 2.*Set gaps"):
        load(content)
    np.testing.assert_array_equal(load(content, gaps="drop_signals"), CLEAN[1:])
    np.testing.assert_array_equal(load(content, gaps="drop_positions"), CLEAN[:, [0, 2]])
    with pytest.raises(InputError, match="'oops'"):
        load(content.replace("8.5", "oops"), gaps="drop_signals")


def test_no_ordinary_layout_is_misread(load):
    """Each table gives its signals, at once or once its questions are answered."""
    for seed in range(200):
        table = table_of(seed)
        content = table.text(*DIALECTS[seed % len(DIALECTS)])
        signals = settled(load, content, **table.options)
        assert np.array_equal(signals, table.signals), (seed, table.features)


def test_labels_beside_a_large_image_are_asked_about(load):
    images = np.pad(np.random.default_rng(0).integers(0, 256, (30, 20, 20)), [(0,), (4,), (4,)])
    with pytest.raises(InputError, match=r"column 1.*label_column"):
        load(text_of(np.column_stack([np.arange(30) % 10, images.reshape(30, -1)])))


@pytest.mark.parametrize("summary", ["describe", ["mean", "var"], ["mean", "std", "sem"], "All"])
def test_pandas_summaries_below_the_signals_are_dropped(load, summary):
    frame = pd.DataFrame(REALS).add_prefix("b")
    below = frame.mean().to_frame("All").T if summary == "All" else frame.agg(summary)
    np.testing.assert_allclose(load(pd.concat([frame, below]).to_csv()), REALS)


def test_a_clock_is_dropped_with_its_repeats_and_asked_about_if_it_restarts(load):
    clock, (a, b) = np.arange(12) / 8, REALS.T[:2]
    frame = pd.DataFrame({"Time": clock, "a": a, "Time.1": clock + 0.01, "b": b})
    np.testing.assert_allclose(load(frame.to_csv(index=False), sample_axis=1), [a, b])
    with pytest.raises(InputError, match="named like a clock"):
        load(
            pd.DataFrame({"time": clock % 0.75, "a": a, "b": b}).to_csv(index=False), sample_axis=1
        )


def test_the_header_of_savetxt_names_the_columns(load):
    text = "# " + ",".join(["Sugar", *(f"b{at}" for at in range(8))]) + "\n" + text_of(REALS)
    for options in ({"label_column": "Sugar"}, {"label_column": 0, "header": True}):
        np.testing.assert_array_equal(load(text, **options), REALS[:, 1:])


def test_rs_row_names_are_dropped_in_any_order(load):
    frame = pd.DataFrame(WHOLE, index=np.random.default_rng(0).permutation(99)[:40]).add_prefix("v")
    np.testing.assert_array_equal(load(frame.to_csv(sep=" ", index_label=False)), WHOLE)


def test_a_name_with_a_suffix_is_of_the_family(load):
    names = [*(f"B{at}" for at in range(1, 9)), "B8A"]
    np.testing.assert_array_equal(load(",".join(names) + "\n" + text_of(REALS)), REALS)


@pytest.mark.parametrize("options", [{}, {"header": True}])
@pytest.mark.parametrize("names", [NANOMETRES[:9], BANDS[:9]])
def test_every_first_column_that_the_header_leaves_unnamed_is_dropped(load, names, options):
    stage = pd.MultiIndex.from_product([[-1.5, 0.25, 1.1], [-0.5, 0.1, 0.7, 1.2]])
    content = pd.DataFrame(REALS, stage, names).to_csv(sep="\t")
    with pytest.warns(UserWarning, match="Dropped column 2"):
        np.testing.assert_array_equal(load(content, **options), REALS)


@pytest.mark.parametrize("name", ["wavelength", "x", None])
@pytest.mark.parametrize("index", [False, True])
def test_the_advice_for_spectra_in_columns_leads_to_them(load, name, index):
    frame = pd.DataFrame(SPECTRUM.T).add_prefix("spot")
    frame.insert(0, name, NANOMETRES)
    content = frame.to_csv(index=index, header=bool(name))
    with pytest.raises(InputError) as question:
        load(content)
    words = re.search(r"\((data\..*?) on the command line", str(question.value))[1]
    advice = {key: yaml.safe_load(x) for key, x in re.findall(r"data\.(\w+)=([^ ']+)", words)}
    np.testing.assert_array_equal(load(content, **advice), SPECTRUM)


def test_rows_beside_a_named_axis_are_signals_only_with_a_warning(load):
    with pytest.warns(UserWarning, match="along 'time .s.', set sample_axis to 1"):
        np.testing.assert_array_equal(load(SAME["time"]), CLEAN)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "utf-8") for name in ("Δ", "µV", "é", "°C", "ток", "温度", "x²")),
        *((name, "cp1252") for name in ("µV", "é", "°C")),
        ("ток", "cp1251"),
        ("Ťuk", "cp1250"),
        ("温度", "shift_jis"),
    ],
)
def test_a_short_name_is_found_in_any_encoding(load, name, encoding):
    content = (f"a,b,c,{name}\n" + each("{0},0.{1}")).encode(encoding)
    np.testing.assert_array_equal(load(content, label_column=name), CLEAN)


def test_utf_8_far_down_a_long_table(load):
    assert load("1.5,2.25\n0.5,3.5\n" * 15000 + "−1.5,7\n")[-1].tolist() == [-1.5, 7]
