"""The report's files: its page, figures and tables."""

import csv
import dataclasses
import io
import math
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from report_folders import (
    HOSTILE,
    field,
    load,
    noisy,
    terminal_summary,
    write_multirun,
    write_report,
    write_run,
    write_signals,
)

import csbench
from csbench import report
from csbench.core.layout import Layout
from csbench.report.figures.style import BUILT_IN, styles
from csbench.report.kinds.recovery import RecoveryReport
from csbench.report.kinds.ric import RicReport
from csbench.report.view import View
from csbench.results import report_files
from csbench.results.folders import Folder

pytestmark = pytest.mark.slow

LABELS = [HOSTILE, "=1+1", "NA", "1e3", "[x] _a $b$ \\c ~^{|}--", "設計 Привет é", "long " * 60]


def program(name):
    path = shutil.which(name)
    if path is None and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    assert path, f"CI needs {name}"
    return path


def pdf_text(path):
    command = [program("pdftotext"), "-layout", path, "-"]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def files_of(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    def score(row):
        return "error" if (row["designer"], row["trial"]) == ("NA", 0) else noisy(row)

    folder = write_run(tmp_path_factory.mktemp("r") / "run", designer=LABELS, score=score)
    write_report([folder], folder, View())
    return folder


def drawn(*folders, only="", **view):
    """The folders' figures by name, or those whose names start with `only`."""
    found = [p for study in load(folders, View(**view)).studies for p in report.pictures(study)]
    assert len({picture.name for picture in found}) == len(found)
    figures = {picture.name: picture.figure for picture in found if picture.name.startswith(only)}
    for figure in figures.values():
        assert_clean(figure)
    return figures


def assert_clean(figure):
    """All text is inside the figure, and no title, legend, note or panel lies on another."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    assert figure.get_figwidth() in (3.4, 7)
    boxes = [
        part.get_tightbbox(renderer) for part in (*figure.texts, *figure.legends, *figure.axes)
    ]
    for index, box in enumerate(boxes):
        assert figure.bbox.padded(1).contains(*box.min)
        assert figure.bbox.padded(1).contains(*box.max)
        assert not any(box.padded(-1).overlaps(other) for other in boxes[:index])


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_visible()]


def test_labels_are_literal_in_csv_and_markdown(hostile):
    for path in hostile.glob("**/*.csv"):
        for line in csv.reader(io.StringIO(path.read_text(encoding="utf-8"))):
            assert not any(cell.startswith(("=", "@")) for cell in line)
    summary = pd.read_csv(hostile / "summary.csv", keep_default_na=False, dtype=str)
    assert set(summary["designer"]) == set(LABELS) - {"=1+1"} | {"'=1+1"}
    assert r"\<b\>a\_b \& \$5% =SUM(1)" in (hostile / "summary.md").read_text(encoding="utf-8")


def test_labels_are_literal_in_plots(hostile):
    text = pdf_text(hostile / "figures/ric.pdf")
    assert all(label in text for label in LABELS[:5])
    assert b"/FontFile2" in (hostile / "figures/ric.pdf").read_bytes()  # TrueType


@pytest.mark.parametrize("encoding", ["OT1", "T1"])
def test_every_latex_table_compiles(hostile, tmp_path, encoding):
    tables = "\n\n".join(p.read_text(encoding="utf-8") for p in sorted(hostile.glob("**/*.tex")))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage[{encoding}]{{fontenc}}\usepackage{{booktabs}}"
        + (r"\usepackage{lmodern}" if encoding == "T1" else "")
        + r"\pdfpagewidth=20in\pdfpageheight=30in\begin{document}"
        + f"\n{tables}\n\\end{{document}}",
        encoding="utf-8",
    )
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    # TeX generates some fonts on first use, and needs a home to keep them in.
    env = os.environ | {"HOME": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    if encoding == "T1":  # OT1 draws the underscore as a rule, which has no text.
        text = pdf_text(tmp_path / "paper.pdf")
        assert HOSTILE in text
        assert LABELS[4] in text


def test_the_page_in_a_browser(hostile, tmp_path):
    from playwright.sync_api import sync_playwright

    alone = shutil.copy(hostile / "report.html", tmp_path)
    chromium, requests = program("chromium"), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"file://{alone}")
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(list(hostile.glob("figures/*.png"))) == 3
        assert min(widths) > 600
        assert page.get_by_role("cell", name=HOSTILE, exact=True).count() > 0
        assert page.locator("b, script").count() == 0
        assert f"ValueError: {HOSTILE}" in page.inner_text("body")
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            shares = page.evaluate("[...document.images].map(i => i.width / i.naturalWidth)")
            assert min(shares) * 200 * 7 / 72 > 7  # Pixels of 7-point lettering, drawn at 200 dpi.
    assert [url for url in requests if not url.startswith("data:")] == [f"file://{alone}"]


def test_another_process_writes_the_same_bytes(hostile, tmp_path):
    copy = shutil.copytree(hostile, tmp_path / "run")
    report_files.remove(Folder(copy))
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nlines.linewidth: 9\n")
    command = [sys.executable, "-m", "csbench", "report", "run"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert done.stderr == b""
    assert files_of(hostile).items() <= files_of(copy).items()


def test_only_the_reports_own_files_are_removed(hostile, tmp_path):
    copy = shutil.copytree(hostile, tmp_path / "run")
    for name in ("figures/mine.png", "notes.md", "../summary.md"):
        (copy / name).write_text("mine")
    with (copy / report_files.LISTING).open("a") as listing:
        listing.write("../summary.md\ntrials.csv\n")
    report_files.remove(Folder(copy))
    inputs = {"trials.csv", "manifest.json", "matrix.npy", "details.npz"}
    assert set(files_of(copy)) == inputs | {"figures/mine.png", "notes.md"}
    assert (tmp_path / "summary.md").exists()


@pytest.mark.parametrize("kind", ["ric", "recovery"])
@pytest.mark.parametrize("status", ["error", "pending"])
def test_a_run_without_results_has_a_report(tmp_path, kind, status):
    folder = write_run(tmp_path / "run", kind, score=lambda row: status)
    write_report([folder], folder, View())
    said = "rows failed" if status == "error" else "rows are not computed yet"
    assert said in (folder / "report.html").read_text(encoding="utf-8")
    assert said in terminal_summary([folder], View())


def test_jobs_not_yet_run_are_named(tmp_path):
    folder = write_multirun(tmp_path / "sweep", "seed", [1, 2], started=0)
    write_report([folder], folder, View(baseline="pca"))
    assert "2 jobs (seed=1; seed=2)" in (folder / "report.html").read_text(encoding="utf-8")


def test_curves_show_each_settings_own_means(tmp_path):
    def score(row):
        return float(row["budget"]) / row["rows"] + row["trial"] / 10

    folder = write_run(tmp_path / "run", score=score, budget=["1", "2"], designer=["pca"])
    figures = drawn(folder)
    means = [axes.lines[0].get_ydata() for axes in figures["ric"].axes]
    assert np.allclose(means, [[0.2, 0.15], [0.3, 0.25], [0.3, 0.2], [0.4, 0.3]])
    assert [len(axes.lines) for axes in figures["ric"].axes] == [2, 1, 2, 1]  # The floor: training.
    grid = figures["ric_map"].axes[0].collections[0].get_array()
    assert np.allclose(grid, [[0.2, 0.15], [0.3, 0.2]])


SIGNALS = 3 + np.random.default_rng(0).standard_normal((6, 16))
GAINS = {"gaussian": (0.5, 0.6), "pca": (0.8, 0.99)}
ONE = [{"designer": "pca", "gain": 0.5}]


def on_axes(axes, axis):
    """The values that the first two curves show, none of which may lie outside the limits."""
    values = np.array([line.get_data()["xy".index(axis)] for line in axes.lines[:2]], float)
    low, high = sorted(axes.get_xlim() if axis == "x" else axes.get_ylim())
    assert low <= values.min() <= values.max() <= high
    return values


@pytest.mark.parametrize("score", RecoveryReport.ranked + RecoveryReport.other_scores)
def test_every_score_is_drawn_as_it_is_on_every_figure(tmp_path, score):
    methods = [
        {"designer": designer, "gain": gain, "ratio": ratio, "true_ratio": 1.5 * ratio, "bits": 4}
        for designer, gains in GAINS.items()
        for gain, ratio in zip(gains, (0.1, 0.2), strict=True)
    ]
    images, layout = {"a": SIGNALS.reshape(8, 12)}, Layout((1, 4, 4), is_image=True)
    folder = write_signals(tmp_path / "run", images, layout, methods, whole=True)
    expected = pd.read_csv(folder / "trials.csv")[score].to_numpy().reshape(2, 2)
    figures = drawn(folder, score=score, only=score)
    np.testing.assert_allclose(on_axes(figures[score].axes[0], "y"), expected)
    np.testing.assert_allclose(on_axes(figures[score].axes[0], "x"), [[0.15, 0.3]] * 2)
    bits = figures[f"{score}_bits"].axes
    np.testing.assert_allclose([on_axes(axes, "y")[0] for axes in bits], expected)
    np.testing.assert_allclose(on_axes(bits[0], "x"), [[0.6, 1.2]])

    pairs = [each | {"mse_validation": -each["gain"], "chosen": False} for each in methods[::2]]
    folder = write_signals(tmp_path / "pairs", images, layout, pairs, whole=True, kind="recommend")
    figure = drawn(folder, score=score, only="shortlist")["shortlist"]
    (points,) = [line for line in figure.axes[0].lines if line.get_markerfacecolor() == "black"]
    np.testing.assert_allclose(points.get_xdata(), expected[::-1, 0])
    assert len(figure.legends[0].texts) == len(figure.axes[0].lines)


def test_every_score_of_a_matrix_is_drawn_as_it_is(tmp_path):
    settings = {"designers": ["pca", "gaussian"], "rows": [2, 4], "trials": 1, "floor_trials": 0}
    signals = np.random.default_rng(0).random((20, 8))
    rows = csbench.run("ric", data=signals, **settings, report=False, out=tmp_path / "o").trials
    for score in RicReport.other_scores:
        (picture,) = report.pictures(load([tmp_path / "o"], View(score=score)).studies[0], limit=1)
        expected = rows.pivot_table(score, "designer", "rows", sort=False)
        assert picture.name == f"{score}_rows"
        np.testing.assert_allclose(on_axes(picture.figure.axes[0], "y"), expected)


def test_negative_decibels_are_drawn_against_the_noise_and_the_rows(tmp_path):
    places = [{"rows": rows, "snr_db": snr} for rows in (3, 6) for snr in (10.0, 20.0)]
    methods = [ONE[0] | place | {"gain": 0.6 + n / 10} for n, place in enumerate(places)]
    folder = write_signals(tmp_path / "run", SIGNALS, Layout((1, 1, 16)), methods)
    figures = drawn(folder, score="nmse_db", only="nmse_db")
    expected = 20 * np.log10([[0.4, 0.3], [0.2, 0.1]])
    for name, values in (("nmse_db_snr", expected), ("nmse_db_rows", expected.T)):
        np.testing.assert_allclose([on_axes(axes, "y")[0] for axes in figures[name].axes], values)


def test_colour_images_are_drawn_in_colour_and_a_cube_by_three_bands(tmp_path):
    image = np.random.default_rng(0).random((30, 40, 3))
    image[0, 0] = (0, 1, 0)
    layout = Layout((3, 4, 4), True, -1)
    folder = write_signals(tmp_path / "rgb", {"a": image}, layout, ONE, whole=True)
    shown = [axes.images[0].get_array() for axes in drawn(folder, only="wholes")["wholes"].axes]
    np.testing.assert_allclose(shown, [image, image / 2])

    bands = np.linspace(400, 700, 7).reshape(7, 1, 1)
    cube, layout = image[..., 0] * bands, Layout((7, 4, 4), True, 0, None, {"λ (nm)": bands})
    folder = write_signals(tmp_path / "cube", {"a": cube}, layout, ONE, whole=True)
    figure = drawn(folder, only="wholes")["wholes"]
    assert figure.axes[0].images[0].get_array().shape == (30, 40, 3)
    assert "Red, green and blue show λ (nm) 700, 550, 400." in texts(figure)


def test_leads_are_stacked_traces(tmp_path):
    leads = np.sin(np.arange(200)[:, None] / [5, 9, 13]) + np.array([0, 50, -7])
    layout = Layout((3, 1, 8), False, -1, None, {"lead": np.reshape(["I", "II", "V1"], (3, 1, 1))})
    folder = write_signals(tmp_path / "run", {"p": leads}, layout, ONE, whole=True)
    (axes,) = drawn(folder, only="wholes")["wholes"].axes
    originals = np.array([line.get_ydata() for line in axes.lines[:3]])
    np.testing.assert_allclose(np.diff(originals), np.diff(leads.T), atol=1e-12)
    assert (originals.min(axis=1)[:-1] > originals.max(axis=1)[1:]).all()
    assert [label.get_text() for label in axes.get_yticklabels()] == ["I", "II", "V1"]


@pytest.mark.parametrize("shape", [(1, 1, 16), (16, 1, 1)])
def test_spectra_and_filters_are_drawn_against_their_wavelengths(tmp_path, shape):
    wavelengths = np.geomspace(400, 900, 16)
    layout = Layout(shape, shape[0] > 1, coordinates={"$λ$ (nm)": wavelengths.reshape(shape)})
    figures = drawn(write_signals(tmp_path / "run", SIGNALS, layout, ONE), only="r")
    for name, first in (("recoveries", SIGNALS[0]), ("rows", np.eye(16)[0])):
        np.testing.assert_allclose(figures[name].axes[0].lines[0].get_data(), [wavelengths, first])
        assert figures[name].axes[-1].get_xlabel() == "$λ$ (nm)"


@pytest.mark.parametrize("kind", ["recovery", "ric"])
@pytest.mark.parametrize("north_first", [False, True])
def test_a_field_and_its_sensors_are_drawn_on_a_map(tmp_path, kind, north_first):
    signals, layout = field()
    lat, lon = layout.coordinates["lat (°N)"] * (-1) ** north_first, layout.coordinates["lon (°E)"]
    layout = dataclasses.replace(layout, coordinates={"lat (°N)": lat, "lon (°E)": lon})
    places = [(0, 3), (12, 19), (6, 15)]
    grids = np.zeros((3, 13, 20))
    grids[range(3), *zip(*places, strict=True)] = 2
    methods = [ONE[0] | {"ric": 0.5}]
    matrix = grids[:, layout.mask[0]]
    folder = write_signals(tmp_path / "run", signals, layout, methods, matrix=matrix, kind=kind)
    figures, expected = drawn(folder), [(lon[x], lat[y, 0]) for y, x in places]
    for name in {"sensors", "rows", "recoveries"} - ({"recoveries"} if kind == "ric" else set()):
        axes = figures[name].axes[0]
        assert np.array_equal(axes.collections[0].get_array().mask, ~layout.mask[0])
        assert np.allclose([axes.get_xlim(), axes.get_ylim()], [(97.5, 197.5), (-32.5, 32.5)])
        assert "lon (°E)" in texts(figures[name])
    numbers = {text.get_text(): text.get_position() for text in figures["sensors"].axes[0].texts}
    assert numbers == dict(zip("012", expected, strict=True))
    (study,) = load([folder]).studies
    (table,) = [table for table in study.presentation.details(study) if table.name == "sensors"]
    assert np.allclose(table.frame[["lon (°E)", "lat (°N)"]], expected)
    assert np.array_equal(table.frame[["y", "x"]], places)


def test_a_matrix_that_mixes_places_has_no_sensors(tmp_path):
    signals, layout = field()
    folder = write_signals(tmp_path / "run", signals, layout, ONE, matrix=signals)
    write_report([folder], folder, View())
    assert (folder / "figures/rows.png").exists()
    assert not list(folder.rglob("sensors.*"))


def test_the_papers_protocol_is_named_in_figures(tmp_path):
    paper = write_run(tmp_path / "paper", config={"holdout": 0})
    fair = write_run(tmp_path / "fair")
    assert any("paper's protocol" in text for text in texts(drawn(paper)["ric"]))
    assert not any("paper's protocol" in text for text in texts(drawn(fair)["ric"]))
    assert {"paper †, training", "fair, training"} <= set(texts(drawn(paper, fair)["ric"]))


def test_exact_recovery_without_noise_stays_on_the_figure(tmp_path):
    levels = [0.0, 20.0, math.inf]
    folder = write_run(
        tmp_path / "run", "recovery", lambda r: 10 ** (-r["snr_db"] / 10), snr_db=levels, trial=[0]
    )
    figures = drawn(folder)
    assert {"mse_snr", "mse_rows", "recoveries"} <= set(figures)
    assert {"∞", "mean guess"} <= set(texts(figures["mse_snr"]))
    assert any("bottom edge" in text for text in texts(figures["mse_snr"]))


def test_any_swept_key_can_be_the_x_axis_or_the_panels(tmp_path):
    paths = ["signals/a rather long name.npy", "NA", "007"]
    folder = write_multirun(tmp_path / "sweep", "data.path", paths, 3, config={"holdout": 0})
    assert {"data.path", "NA", "007", "10 rows"} <= set(texts(drawn(folder, x="data.path")["ric"]))
    assert "data.path = 007" in texts(drawn(folder, panels="data.path")["ric"])


@pytest.mark.filterwarnings("ignore:Glyph")  # No font for Chinese need be installed.
def test_awkward_labels_and_many_methods_leave_figures_clean(tmp_path):
    labels = [*LABELS, *list(BUILT_IN["designer"])[:8]]
    folder = write_run(tmp_path / "run", designer=labels, rows=[10], trial=[0])
    assert set(drawn(folder, x="designer")) == {"ric", "gains", "rows"}


def test_a_damaged_array_costs_only_its_figure(tmp_path):
    folder = write_run(tmp_path / "run")
    (folder / "details.npz").write_bytes(b"PK\x03\x04 cut short")
    (folder / "matrix.npy").unlink()
    assert set(drawn(folder)) == {"ric"}


def test_styles_are_stable_and_distinct_without_colour(tmp_path):
    def look(name, labels):
        (study,) = load([write_run(tmp_path / name, designer=labels, rows=[1], trial=[0])]).studies
        return styles(study, "designer")

    many = look("many", [*BUILT_IN["designer"], *LABELS])
    assert len({(style.marker, style.hollow) for style in many.values()}) == len(many)
    assert look("few", ["mine", "pca"])["pca"] == many["pca"]
    assert look("alone", ["mine"])["mine"] == look("beside", ["amuse", "mine"])["mine"]


def test_real_runs_of_the_other_kinds(tmp_path):
    matrix = np.random.default_rng(0).standard_normal((4, 8))
    np.save(tmp_path / "matrix.npy", matrix)
    np.save(tmp_path / "y.npy", matrix.T[:3])
    runs = {
        "theory": "rows=[4,8] trials=1 secants=30 epsilon=[0.1,0.2] designers=[amuse] energy=3",
        "phase_transition": "length=16 undersampling=[0.5,1.0] trials=2 decoders=[least_squares]",
        "decode": "matrix.path=matrix.npy measurements.path=y.npy decoders=[least_squares]",
    }
    for kind, settings in runs.items():
        arguments = [f"experiment={kind}", *settings.split(), f"out={kind}", "report=false"]
        subprocess.run([sys.executable, "-m", "csbench", *arguments], cwd=tmp_path, check=True)
    folders = [tmp_path / kind for kind in runs]
    assert set(drawn(*folders)) == {"ric_bounds", "perturbations", "phase_transition", "recovered"}
    write_report(folders[:0:-1], tmp_path / "all", View())
    fitted = pd.read_csv(tmp_path / "all/tables/phase_transition_summary.csv")
    assert fitted["donoho_tanner"].tolist() == pytest.approx([0.3857, 1], abs=1e-3)
    assert fitted["half_success"].isna().all()  # Least squares fails at m < n, and never at m = n.
    assert (tmp_path / "all/figures/recovered.png").exists()
