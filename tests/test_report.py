"""The report's files: its page, figures and tables."""

import csv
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
    load,
    noisy,
    terminal_summary,
    write_multirun,
    write_report,
    write_run,
)

from csbench import report
from csbench.report.figures.sheet import Picture, Sheet
from csbench.report.figures.style import BUILT_IN, styles
from csbench.report.view import View
from csbench.results import report_files
from csbench.results.folders import Folder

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


@pytest.fixture
def drawn(monkeypatch):
    """Draws a folder's figures by name, without the time that saving them takes."""

    def draw(*folders, **view):
        sheets = {}

        def finished(sheet, name, caption):
            assert_clean(sheet)
            assert name not in sheets
            sheets[name] = sheet
            return Picture(name, caption, sheet.figure)

        with monkeypatch.context() as patch:
            patch.setattr(Sheet, "finished", finished)
            for study in load(folders, View(**view)).studies:
                report.pictures(study)
        return sheets

    return draw


def assert_clean(sheet):
    """All text is inside the figure, and none of the figure's own text lies on a panel or text."""
    figure = sheet.figure
    renderer = FigureCanvasAgg(figure).get_renderer()
    assert sheet.width <= 7
    boxes = [text.get_window_extent(renderer) for text in figure.texts]
    boxes += [axes.get_tightbbox(renderer) for axes in figure.axes]
    for index, box in enumerate(boxes):
        assert figure.bbox.padded(1).contains(*box.min)
        assert figure.bbox.padded(1).contains(*box.max)
        if index < len(figure.texts):
            others = [*boxes[:index], *(axes.bbox for axes in figure.axes)]
            assert not any(box.padded(-1).overlaps(other) for other in others)


def texts(sheet):
    return [text.get_text() for text in sheet.figure.findobj(Text)]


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


def test_curves_show_each_settings_own_means(tmp_path, drawn):
    def score(row):
        return float(row["budget"]) / row["rows"] + row["trial"] / 10

    folder = write_run(tmp_path / "run", score=score, budget=["1", "2"], designer=["pca"])
    sheets = drawn(folder)
    means = [axes.lines[0].get_ydata() for axes in sheets["ric"].axes]
    assert np.allclose(means, [[0.2, 0.15], [0.3, 0.25], [0.3, 0.2], [0.4, 0.3]])
    assert [len(axes.lines) for axes in sheets["ric"].axes] == [2, 1, 2, 1]  # The floor: training.
    grid = sheets["ric_map"].axes[0].collections[0].get_array()
    assert np.allclose(grid, [[0.2, 0.15], [0.3, 0.2]])


def test_the_papers_protocol_is_named_in_figures(tmp_path, drawn):
    paper = write_run(tmp_path / "paper", config={"holdout": 0})
    fair = write_run(tmp_path / "fair")
    assert any("paper's protocol" in text for text in texts(drawn(paper)["ric"]))
    assert not any("paper's protocol" in text for text in texts(drawn(fair)["ric"]))
    assert {"paper †, training", "fair, training"} <= set(texts(drawn(paper, fair)["ric"]))


def test_exact_recovery_without_noise_stays_on_the_figure(tmp_path, drawn):
    levels = [0.0, 20.0, math.inf]
    folder = write_run(
        tmp_path / "run", "recovery", lambda r: 10 ** (-r["snr_db"] / 10), snr_db=levels, trial=[0]
    )
    sheets = drawn(folder)
    assert {"mse_snr", "mse_rows", "recoveries"} <= set(sheets)
    assert {"∞", "mean guess"} <= set(texts(sheets["mse_snr"]))
    assert any("bottom edge" in text for text in texts(sheets["mse_snr"]))


def test_any_swept_key_can_be_the_x_axis_or_the_panels(tmp_path, drawn):
    paths = ["signals/a rather long name.npy", "NA", "007"]
    folder = write_multirun(tmp_path / "sweep", "data.path", paths, 3, config={"holdout": 0})
    assert {"data.path", "NA", "007", "10 rows"} <= set(texts(drawn(folder, x="data.path")["ric"]))
    assert "data.path = 007" in texts(drawn(folder, panels="data.path")["ric"])


def test_awkward_labels_and_many_methods_leave_figures_clean(tmp_path, drawn):
    labels = [*LABELS, *list(BUILT_IN["designer"])[:8]]
    folder = write_run(tmp_path / "run", designer=labels, rows=[10], trial=[0])
    assert set(drawn(folder, x="designer")) == {"ric", "gains", "rows"}


def test_a_damaged_array_costs_only_its_figure(tmp_path, drawn):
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


def test_real_runs_of_the_other_kinds(tmp_path, drawn):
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
