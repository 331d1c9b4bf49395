"""`csbench export` for devices: C encoders, operators' patterns and masks, and linear decoders."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy
from PIL import Image

import csbench
from csbench import Codec, InputError, Wholes, operators
from csbench.cli.main import main
from csbench.decoders import LeastSquares, LinearMmse

RNG = np.random.default_rng(0)
QUICK = {"trials": 1, "secants": 200, "test_secants": 50, "pieces": 600, "report": False}
STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-O2"]


def heartbeats(length=3000, size=1.0):
    """A converter's counts, about a wandering baseline."""
    phase = np.cumsum(RNG.normal(1, 0.2, length) / RNG.uniform(80, 110)) % 1
    bumps = [(0.15, 0.06, 30), (0.4, 0.04, 200), (0.7, 0.1, 60)]
    beats = sum(height * np.exp(-(((phase - at) / width) ** 2)) for at, width, height in bumps)
    wander = 40 * np.sin(np.arange(length) / 200 + RNG.uniform(0, 6))
    return np.rint(1024 + size * (beats + wander) + RNG.normal(size=length))


def picture(*shape):
    values = RNG.standard_normal(shape).cumsum(0).cumsum(1)
    return np.rint(255 * (values - values.min()) / np.ptp(values)).astype(np.uint8)


ECG = Wholes([heartbeats() for _ in range(4)], [heartbeats()])
GREY = Wholes([picture(24, 24) for _ in range(3)], [picture(16, 32), picture(8, 16)])
COLOUR = Wholes([picture(16, 16, 3) for _ in range(3)], [picture(10, 13, 3)], channel_axis=-1)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RNG.bit_generator.state = np.random.default_rng(1).bit_generator.state  # In any order.


def run(data=ECG, designers=("sparse_binary",), decoders=("lmmse",), **settings):
    """Into the folder o. Its first row's codec is saved as codec.npz."""
    methods = {"designers": designers, "decoders": decoders}
    methods = {k: v if isinstance(v, dict) else list(v) for k, v in methods.items()}
    results = csbench.run("reconstruct", data=data, **methods, **QUICK | settings, out="o")
    results.codec(0).save("codec.npz")
    return results, Codec.load("codec.npz")


def export(*arguments):
    assert main(["export", *arguments]) == 0


def refusal(capsys, *arguments):
    before = set(Path().rglob("*"))
    assert main(["export", *arguments]) == 2
    assert set(Path().rglob("*")) == before
    return capsys.readouterr().err


def gcc(*arguments):
    if not shutil.which("gcc") and not os.environ.get("CI"):
        pytest.skip("gcc is not installed")
    subprocess.run(["gcc", *STRICT, *arguments], check=True)


DEVICE = """
#include <stdio.h>
#include "encoder.h"

/* Each block is a count of samples, and then each one's place and value. */
int main(void)
{
    encoder_sample_t block[ENCODER_LENGTH];
    encoder_sum_t sums[ENCODER_ROWS];
    long long count, place, value;
    while (scanf("%lld", &count) == 1) {
        encoder_pad(block);
        while (count-- && scanf("%lld %lld", &place, &value) == 2)
            block[place] = (encoder_sample_t)value;
        encoder_sums(block, sums);
        for (int r = 0; r < ENCODER_ROWS; r++)
            printf("%lld ", (long long)sums[r]);
#ifdef ENCODER_BITS
        encoder_code_t codes[ENCODER_ROWS];
        size_t clipped = encoder_codes(sums, codes);
        for (int r = 0; r < ENCODER_ROWS; r++)
            printf("%lld ", (long long)codes[r]);
        printf("%lld", (long long)clipped);
#endif
        printf("\\n");
    }
    return 0;
}
"""


def device(blocks):
    """What encoder.h makes of these blocks, in which NaN is padding. An overflow stops it."""
    Path("device.c").write_text(DEVICE)
    gcc("-ftrapv", "device.c", "-o", "device")
    places = [np.flatnonzero(~np.isnan(block)) for block in blocks]
    lines = [
        f"{len(own)} " + " ".join(f"{at} {block[at]:.0f}" for at in own)
        for own, block in zip(places, blocks, strict=True)
    ]
    done = subprocess.run(
        ["./device"], input="\n".join(lines), text=True, capture_output=True, check=True
    )
    return np.array([line.split() for line in done.stdout.splitlines()], np.int64)


def in_blocks(recording, length=64):
    return np.append(recording, [np.nan] * (-len(recording) % length)).reshape(-1, length)


EIGHT_BITS = {"water_filling": {"constraint": "bits:8"}}
SIGNED_LISTS = {"file": {"path": "signed.npy"}}


@pytest.mark.parametrize(
    ("designers", "bits", "table"),
    [
        (["sparse_binary"], None, "uint8_t encoder_columns[256]"),
        (["sparse_binary"], 3, "uint16_t encoder_starts[17]"),
        (["bernoulli"], 12, "int8_t encoder_table[16][64]"),
        (EIGHT_BITS, 16, "int8_t encoder_table[16][64]"),
        (SIGNED_LISTS, 8, "int16_t encoder_weights["),
    ],
)
def test_the_c_encoder_gives_the_codecs_integers_and_the_runs_answer(designers, bits, table):
    np.save("signed.npy", 300 * np.eye(16, 64) - np.eye(16, 64, 30))
    results, codec = run(ECG, designers, block=64, rows=16, bits=bits, zero_level=1024)
    export("o", "encoder.h", "row=0")
    assert f"static const {table}" in Path("encoder.h").read_text()
    signal = ECG.test[0]
    found = device(in_blocks(signal))
    np.testing.assert_array_equal(
        found[:, :16], np.nan_to_num(in_blocks(signal), nan=1024) @ results.pattern(0).T
    )
    sent = found[:, 16:32] if bits else found
    np.testing.assert_array_equal(sent, codec.encode(signal), strict=True)
    y = codec.from_codes(sent)
    np.testing.assert_allclose(y, codec.measure_whole(signal), rtol=0, atol=0 if bits else 1e-9)
    (recovered,) = results.recovered(0).values()
    np.testing.assert_allclose(codec.recover_whole(y, signal.shape), recovered)
    if bits:
        assert found[:, 32].sum() == results.trials["clipped"][0]
        np.testing.assert_array_equal(codec.measure(in_blocks(signal)[:-1]), y[:-1])

    export("codec.npz", "again/encoder.h")
    assert Path("again/encoder.h").read_text() == Path("encoder.h").read_text()


@pytest.mark.parametrize(
    ("samples", "sums", "bits"), [("int16", 32, 1), ("uint16", 32, 12), ("int32", 64, 32)]
)
def test_no_samples_overflow_the_encoder(samples, sums, bits):
    results, codec = run(ECG, EIGHT_BITS, block=64, rows=8, bits=bits)
    export("o", "encoder.h", f"samples={samples}")
    assert f"typedef int{sums}_t encoder_sum_t" in Path("encoder.h").read_text()
    pattern, limits = results.pattern(0), np.iinfo(samples)
    worst = np.where(np.vstack([pattern, -pattern]) > 0, limits.max, limits.min)
    blocks = np.vstack([worst, in_blocks(ECG.test[0])[:5]])
    found = device(blocks)
    assert (found[:, :8] == blocks.astype(int).astype(object) @ pattern.T.astype(object)).all()
    np.testing.assert_array_equal(found[:, 8:16], codec.encode(blocks.ravel()))
    assert (found[:16, 8:16].min(), found[:16, 8:16].max()) == (0, 2**bits - 1)


def test_codes_are_those_of_exact_arithmetic_on_the_stored_converter():
    results, codec = run(block=64, rows=16, bits=10)
    stored, pattern = np.load("codec.npz"), results.pattern(0)
    low, step = (stored[f"info.instrument0.converter.{name}"] for name in ("low", "step"))
    exact = np.vectorize(Fraction)
    blocks = in_blocks(ECG.test[0])[:20]
    y = (exact(blocks) - Fraction(results.trials["zero_level"][0])) @ pattern.T.astype(object)
    codes = (y * Fraction(results.trials["gain"][0]) - exact(low)) // exact(step)
    assert (codes.clip(0, 1023) == codec.encode(blocks.ravel())).all()


def test_a_run_on_integers_reads_what_the_device_does_where_the_range_ends_on_one():
    levels = RNG.integers(0, 33, (2, 4000, 4)).astype(float)
    np.save("mask.npy", np.eye(4))
    settings = {"designers": {"file": {"path": "mask.npy"}}, "decoders": ["least_squares"]}
    data = csbench.Dataset(levels[0], test=levels[1])
    results = csbench.run(
        "recovery", data=data, **settings, rows=4, energy=0.7, bits=4, snr_db=np.inf, trials=1
    )
    codec = results.codec(0)
    floats = codec.measure(levels[1] + np.eye(4000, 4)[::-1] / 2)[:-4]
    np.testing.assert_array_equal(codec.from_codes(codec.encode(levels[1, :-4].ravel())), floats)


def test_the_padding_of_a_fractional_baseline_costs_nothing():
    results, codec = run(block=64, rows=48)
    assert 0.05 < results.trials["zero_level"][0] % 1 < 0.95
    export("codec.npz", "encoder.h")
    signal = ECG.test[0]
    y = codec.from_codes(device(in_blocks(signal)).ravel(), signal.shape)
    np.testing.assert_allclose(y, codec.measure_whole(signal))


def test_colour_images_are_encoded_in_the_order_that_the_header_gives():
    results, codec = run(COLOUR, ["hadamard"], block=4, ratio=0.5, bits=9)
    export("o", "encoder.h", "samples=uint8")
    image = COLOUR.test[0]
    padded = np.pad(image * 1.0, ((0, 2), (0, 3), (0, 0)), constant_values=np.nan)
    tiles = [padded[y : y + 4, x : x + 4] for y in (0, 4, 8) for x in (0, 4, 8, 12)]
    codes = device([tile.transpose(2, 0, 1).ravel() for tile in tiles])[:, 24:48]
    np.testing.assert_array_equal(codes, codec.encode(image))
    found = codec.recover_whole(codec.from_codes(codes, image.shape), image.shape)
    np.testing.assert_allclose(found, *results.recovered(0).values())


def test_headers_go_into_two_translation_units_and_beside_each_other():
    run(block=64, rows=16, bits=8)
    np.save("signs.npy", RNG.choice([-1, 1], (3, 5)))
    export("codec.npz", "ecg.h")
    export("signs.npy", "2 café*.h")
    both = '#include "ecg.h"\n#include "2 café*.h"\n#include "ecg.h"\n'
    body = "{ ecg_sample_t x[ECG_LENGTH]; ecg_sum_t y[ECG_ROWS]; ecg_pad(x); ecg_sums(x, y); "
    Path("a.c").write_text(f"{both}int other(void) {body} return y[0]; }}\n")
    Path("b.c").write_text(
        f"{both}int other(void);\n"
        f"int main(void) {body} return y[0] - other() + ENCODER_2_CAF___ROWS - 3; }}\n"
    )
    gcc("a.c", "b.c", "-o", "both")
    assert subprocess.run(["./both"]).returncode == 0
    gcc("-c", "-x", "c", "ecg.h")


def test_what_no_device_can_encode_is_refused_with_the_fix(capsys):
    _, real = run(ECG, ["pca", "sparse_binary"], block=64, rows=16, bits=8)
    assert "constraint=bits:8" in refusal(capsys, "o", "encoder.h", "row=0")
    assert "wider type" in refusal(capsys, "o", "encoder.h", "row=1", "samples=int8")
    assert "2 to choose from" in refusal(capsys, "o", "encoder.h")
    assert "no effect" in refusal(capsys, "o", "encoder.h", "row=1", "patterns=0:2")
    assert "end its name in .mat" in refusal(capsys, "codec.npz", "x.csv", "what=decoder")
    with pytest.raises(InputError, match="bits:8"):
        real.encode(ECG.test[0])
    export("o", "whole.npz", "row=1")
    codec = Codec.load("whole.npz")
    with pytest.raises(InputError, match="encodes integers"):
        codec.encode(ECG.test[0] / 200)
    with pytest.raises(InputError, match="overflow"):
        codec.encode(ECG.test[0] * 1e17)
    with pytest.raises(InputError, match="from 0 to 255"):
        codec.from_codes(np.full((2, 16), 256))
    with pytest.raises(InputError, match="has 47 blocks"):
        codec.from_codes(np.ones((2, 16)), (3000,))


@pytest.mark.parametrize(
    ("name", "what"),
    [("a.h", "encoder"), ("a.mat", "decoder"), ("a.csv", "positions"), ("a.png", "mask")],
)
def test_no_export_replaces_a_file(capsys, name, what):
    Codec(np.eye(4, 9), LeastSquares()).save("codec.npz")
    Path(f"{name}.partial").write_text("mine")
    export("codec.npz", name, f"what={what}")
    assert "exists already" in refusal(capsys, "codec.npz", name, f"what={what}")
    assert Path(f"{name}.partial").read_text() == "mine"


def gain_in(capsys):
    words = capsys.readouterr().out.split()
    return float(words[words.index("times") - 1]) if "times" in words else 1.0


@pytest.mark.parametrize("designer", ["hadamard", "dct", "fourier", "circulant", "sparse_binary"])
def test_an_operators_patterns_measure_what_its_codec_does(designer, capsys):
    _, codec = run(GREY, [designer], ["least_squares"], ratio=0.25, energy=3)
    assert "shape=16x32 or shape=8x16" in refusal(capsys, "o", "phi.npy")
    for origin, name in (("o", "phi.npy"), ("o", "phi.mat"), ("codec.npz", "phi.csv")):
        export(origin, name, "shape=8x16")
    gain, patterns = gain_in(capsys), np.load("phi.npy")
    assert (patterns.dtype.kind == "i") == (designer not in ("dct", "fourier"))
    image = GREY.test[1]
    y = codec.measure_whole(image)[0]
    np.testing.assert_allclose(gain * patterns @ image.ravel(), y, atol=1e-9)
    np.testing.assert_array_equal(scipy.io.loadmat("phi.mat")["Phi"], patterns)
    np.testing.assert_array_equal(np.loadtxt("phi.csv", delimiter=","), patterns)

    for number, part in enumerate([":1", "1:"]):
        export("codec.npz", f"part{number}.npy", "shape=[8,16]", f"patterns={part}")
        assert gain_in(capsys) == pytest.approx(gain)
        export("o", "slides/p.png", "shape=8x16", f"patterns={part}")
        key = capsys.readouterr().out.splitlines()[-1]
    np.testing.assert_allclose(
        np.vstack([*map(np.load, sorted(Path().glob("part*")))]), patterns, atol=1e-12
    )
    black, white = (float(half.split()[-1]) for half in key.rstrip(".").split(","))
    slides = np.array([Image.open(f"slides/p_{row:02}.png") for row in range(32)])
    shown = black + (white - black) * (slides / np.iinfo(slides.dtype).max)
    np.testing.assert_allclose(shown[1:], patterns.reshape(32, 8, 16)[1:], atol=1e-4)


def test_a_large_operator_is_exported_in_parts_and_in_bounded_memory(capsys):
    operator = csbench.designers.Hadamard().operator((512, 512), 20_000)
    Codec(operator, LeastSquares()).save("codec.npz")
    assert "patterns=0:64" in refusal(capsys, "codec.npz", "phi.npy")
    assert "within 0:20000" in refusal(capsys, "codec.npz", "phi.npy", "patterns=20000:")
    assert "in blocks" in refusal(capsys, "codec.npz", "encoder.h")
    assert "in blocks" in refusal(capsys, "codec.npz", "w.mat", "what=decoder")
    tracemalloc.start()
    export("codec.npz", "slides/p.png", "patterns=19900:")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 512**2 * 8
    assert len(list(Path("slides").iterdir())) == 100
    last = np.asarray(Image.open("slides/p_19999.png"))
    assert last.shape == (512, 512)
    x = RNG.standard_normal(512**2)
    assert (last.ravel() / 127.5 - 1) @ x == pytest.approx((operator @ x)[-1])


TRANSFORMS = {
    "pixels": np.asarray,
    "dct": lambda x: scipy.fft.dctn(x, axes=(0, 1), norm="ortho"),
    "fourier": lambda x: ((1 + 1j) * scipy.fft.fft2(x, axes=(0, 1), norm="ortho")).real,
}


@pytest.mark.parametrize("designer", TRANSFORMS)
@pytest.mark.parametrize("block", [None, 8])
def test_a_mask_and_its_positions_name_the_coefficients_that_are_measured(designer, block):
    _, codec = run(COLOUR, [designer], ["least_squares"], ratio=0.25, block=block)
    image = COLOUR.test[0][:block, :block] * 1.0
    for origin, name in (("o", "m.npy"), ("codec.npz", "m.png"), ("o", "m.mat"), ("o", "m.csv")):
        export(origin, name, "what=mask")
    export("codec.npz", "at.csv", "what=positions")
    mask, at = np.load("m.npy"), pd.read_csv("at.csv")
    places = at["y"], at["x"], at["channel"]
    y = codec.measure_whole(image)[0]
    np.testing.assert_allclose(TRANSFORMS[designer](image)[places], y, atol=1e-9)
    assert (mask.shape, mask.sum(), mask[places].all()) == (image.shape, len(y), True)
    stacked = np.vstack(mask.transpose(2, 0, 1))
    np.testing.assert_array_equal(Image.open("m.png"), 255 * stacked)
    np.testing.assert_array_equal(np.loadtxt("m.csv", delimiter=","), stacked)
    np.testing.assert_array_equal(scipy.io.loadmat("m.mat")["mask"], mask)


def test_other_rows_have_no_mask(capsys):
    run(ECG, block=64, rows=16)
    assert "export the patterns" in refusal(capsys, "o", "mask.png", "what=mask")


@pytest.mark.parametrize("decoder", ["lmmse", "least_squares"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_a_linear_decoder_gives_the_runs_answers_in_the_datas_unit(decoder, unit):
    data = Wholes([unit * x for x in ECG.train], [unit * ECG.test[0][:640]])
    results, _ = run(data, ["pca"], [decoder], block=64, rows=16)
    export("o", "linear.mat", "what=decoder")
    export("codec.npz", "linear.npz", "what=decoder")
    matlab, arrays = scipy.io.loadmat("linear.mat"), np.load("linear.npz")
    columns = data.test[0].reshape(10, 64).T
    found = matlab["W"] @ matlab["Phi"] @ columns + matlab["b"]
    np.testing.assert_allclose(found.ravel("F"), *results.recovered(0).values(), rtol=1e-9)
    np.testing.assert_allclose(arrays["W"], matlab["W"])
    np.testing.assert_allclose(arrays["b"], matlab["b"][:, 0])


def test_a_devices_codes_need_only_the_linear_decoders_file(capsys):
    results, codec = run(GREY, ["bernoulli"], block=8, rows=16, bits=6)
    export("o", "linear.npz", "what=decoder")
    assert "clipped to lie from 0 to 255" in capsys.readouterr().out
    file, image = np.load("linear.npz"), GREY.test[1]
    y = file["low"] + file["step"] * (codec.encode(image) + 0.5)
    blocks = (y @ file["W"].T + file["b"]).reshape(-1, *file["shape"][1:]).clip(0, 255)
    np.testing.assert_allclose(np.hstack(blocks), list(results.recovered(0).values())[1], atol=1e-9)


@pytest.mark.parametrize("is_real", [True, False])
def test_a_complex_matrix_has_the_linear_decoder_of_the_textbook(is_real):
    matrix, train = (RNG.standard_normal((n, 6, 2)) @ [1, 1j] for n in (2, 50))
    train = 5 + (train.real if is_real else train)
    Codec(matrix, LinearMmse(), 0.3, train).save("codec.npz")
    export("codec.npz", "linear.npz", "what=decoder")
    file, mean, covariance = np.load("linear.npz"), train.mean(axis=0), np.cov(train.T)
    seen, variance = (np.vstack([matrix.real, matrix.imag]), 0.045) if is_real else (matrix, 0.09)
    spread = covariance @ seen.conj().T
    weights = spread @ np.linalg.inv(seen @ spread + variance * np.eye(len(seen)))
    np.testing.assert_allclose(file["b"], mean - weights @ seen @ mean)
    np.testing.assert_allclose(
        file["W"], weights[:, :2] - 1j * weights[:, 2:] if is_real else weights
    )


def test_an_operator_has_its_pseudoinverse():
    operator = operators.Circulant(RNG.standard_normal(32), np.arange(12))
    Codec(operator, LeastSquares()).save("codec.npz")
    export("codec.npz", "linear.npz", "what=decoder")
    expected = np.linalg.pinv(scipy.linalg.circulant(operator.pattern).T[:12])
    np.testing.assert_allclose(np.load("linear.npz")["W"], expected, atol=1e-7)


@pytest.mark.parametrize(
    ("decoder", "name"), [("omp", "Omp"), ("bpdn_dct", "BasisPursuit"), ("mixture", "Mixture")]
)
def test_a_decoder_that_is_not_linear_is_refused_by_name(decoder, name, capsys):
    run(ECG, ["pca"], [decoder], block=16, rows=6, snr_db=0)
    assert f"{name} is not linear" in refusal(capsys, "o", "linear.mat", "what=decoder")


PLUG_IN = """
import numpy as np, csbench

class Ridge:
    def __init__(self, weight=1.0):
        self.weight = weight

    def learn(self, train):
        return {"mean": train.signals.mean(axis=0)}

    def decode(self, matrix, y, sigma, train, prior=None):
        gram = matrix @ matrix.T + self.weight * np.eye(len(matrix))
        found = prior["mean"] + np.linalg.solve(gram, (y - matrix @ prior["mean"]).T).T @ matrix
        return csbench.Recovery(found, ("ok",) * len(y))

class Plain:
    def decode(self, matrix, y, sigma, train):
        return csbench.Recovery(y @ matrix, ("ok",) * len(y))
"""


def test_a_decoder_of_the_users_own_runs_only_if_the_command_names_it(capsys, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("ridge.py").write_text(PLUG_IN)
    decoders = {"a": {"_target_": "ridge.Ridge", "weight": 3}, "b": {"_target_": "ridge.Plain"}}
    settings = {"designers": ["pixels"], "decoders": decoders, "block": 60, "rows": 16, "bits": 8}
    results = csbench.run("reconstruct", data=ECG, **settings, **QUICK, out="o")
    sys.modules.pop("ridge", None)
    export("o", "codec.npz", "row=0")
    for number, origin in enumerate([["o", "row=0"], ["o", "row=1"], ["codec.npz"]]):
        export(origin[0], f"{number}/encoder.h", *origin[1:])
        export(origin[0], f"{number}/mask.npy", "what=mask", *origin[1:])
    assert len({path.read_text() for path in Path().glob("*/encoder.h")}) == 1
    assert "MODULE.Ridge" in refusal(capsys, "o", "linear.npz", "row=0", "what=decoder")
    assert "MODULE.Ridge" in refusal(capsys, "codec.npz", "linear.npz", "what=decoder")
    assert "ridge" not in sys.modules

    named = ["+decoders.mine._target_=ridge.Ridge", "+decoders.mine.weight=3"]
    export("codec.npz", "linear.npz", "what=decoder", *named)
    file = np.load("linear.npz")
    found = results.codec(0).measure_whole(ECG.test[0]) @ file["W"].T + file["b"]
    np.testing.assert_allclose(found.ravel(), *results.recovered(0).values())


@pytest.mark.parametrize("designer", ["pca", "sparse_binary"])
def test_more_bits_approach_the_exact_error_on_a_louder_patient(designer):
    data = Wholes(ECG.train, [heartbeats(size=2), heartbeats(size=0.3)])
    bits = [4, 6, 8, 10, 12, 14, 16, None]
    results, _ = run(data, [designer], block=128, rows=64, bits=bits)
    prd = csbench.load_results("o", per_signal=True).pivot_table("prd", "bits", "signal").to_numpy()
    assert (prd[1:] < 1.1 * prd[:-1]).all()  # Up to 8 bits, clipping sets the loud one's error.
    np.testing.assert_allclose(prd[-2], prd[-1], rtol=0.02)
    rows = results.trials.set_index("bits")
    assert rows["clipped"][8] > rows["clipped"][16] == 0
    share = rows["clipped"][8] / (2 * 24 * 64)
    assert rows["clipped_share"][8] == pytest.approx(share)
    said = " ".join(str(results).split())
    assert f"{100 * share:.2g}% for {designer}, 8 bits" in said
    assert f"{designer}, 16 bits" not in said


def test_rows_of_unlike_sizes_get_their_own_steps_and_the_decoder_their_whole_error():
    sizes = np.array([100, 10, *[1] * 30])
    train, test = sizes * RNG.uniform(-1, 1, (2, 4000, 32)) + 1e4 * np.arange(32)
    measured = csbench.noise.Converter(8).measure(np.eye(32), test, train, np.inf, 0)
    error = np.sqrt(np.mean((measured.y - test) ** 2))
    assert error < 0.25 * (200 / 256) / np.sqrt(12)
    assert measured.sigma == pytest.approx(error, rel=0.05)
    assert max(len(np.unique(column)) for column in measured.y.T) <= 256


@pytest.mark.parametrize(("designer", "side"), [("bernoulli", 8), ("hadamard", 64)])
def test_channels_that_are_measured_alike_get_one_image_a_pattern(designer, side, capsys):
    scenes = [picture(side, side, 3) for _ in range(6)]
    data = Wholes(scenes[:5], scenes[5:], channel_axis=-1)
    _, codec = run(data, [designer], ["least_squares"], rows=12, measure_channels="alike")
    export("o", "slides/p.png", "row=0")
    assert "All 3 channels share" in capsys.readouterr().out
    images = [Image.open(path).convert("L") for path in sorted(Path("slides").iterdir())]
    sums = np.tensordot(np.sign(np.array(images) - 100.0), scenes[5], 2)
    y = codec.measure_whole(scenes[5]).ravel()
    np.testing.assert_allclose(y, sums.ravel("C" if side == 8 else "F") * y[0] / sums[0, 0])


def test_a_linear_decoder_is_found_where_the_rows_are_blind_to_its_offset():
    methods = {"designers": ["pca"], "decoders": ["lmmse"], "rows": 8, "trials": 1}
    csbench.run("recovery", data="digits", **methods, snr_db="inf", report=False, out="o")
    export("o", "linear.npz", "what=decoder")
    linear = np.load("linear.npz")
    np.testing.assert_allclose(linear["Phi"] @ linear["W"], np.eye(8), atol=1e-8)
