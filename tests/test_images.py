"""Images give the values that were stored, whatever their depth, byte order and codec."""

import itertools
import subprocess
import sys

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from csbench import InputError, load_signals
from csbench.files.read import read_matrix

PAGES = np.arange(1, 41).reshape(2, 4, 5)
GREY = {"photometric": "minisblack"}
COLOUR = np.random.default_rng(0).integers(0, 65536, (4, 5, 3), dtype=np.uint16)
LUMA = [0.299, 0.587, 0.114]
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"]


def pages_of(kind):
    return (PAGES * {"u": 1, "i": -1, "f": 0.5}[kind[0]]).astype(kind)


@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "packbits"])
@pytest.mark.parametrize("order", "<>")
def test_tiff_of_every_type(tmp_path, order, compression):
    for pages in map(pages_of, TYPES):
        tifffile.imwrite(tmp_path / "x", pages, byteorder=order, compression=compression, **GREY)
        np.testing.assert_array_equal(load_signals(tmp_path / "x"), pages.reshape(2, 20))


def test_without_the_codecs_an_image_is_right_or_names_the_extra(tmp_path):
    for kind, order in itertools.product(TYPES, "<>"):
        path = tmp_path / f"{kind}{'lb'[order == '>']}"
        tifffile.imwrite(path, pages_of(kind), byteorder=order, compression="lzw", **GREY)
    (tmp_path / "png").write_bytes(imagecodecs.png_encode(COLOUR))
    script = """
import pathlib, sys, csbench
sys.modules["imagecodecs"] = None
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        print(path.name, csbench.load_signals(path).sum())
    except csbench.InputError as error:
        print(path.name, error)
"""
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    results = dict(line.split(" ", 1) for line in output.splitlines())
    for name in ("u1l", "u1b", "u2l", "u2b", "i2l", "u4l", "i4l", "f4l"):
        assert float(results.pop(name)) == pages_of(name[:2]).sum(dtype=float)
    assert len(results) == 11
    assert all(text.endswith("pip install '.[images]'") for text in results.values())


@pytest.mark.parametrize("options", [{"imagej": True, "truncate": True}, {"imagej": True}, GREY])
def test_stacks(tmp_path, options):
    stack = np.arange(120, dtype="u2").reshape(3, 2, 4, 5)
    tifffile.imwrite(tmp_path / "x", stack, **options)
    np.testing.assert_array_equal(load_signals(tmp_path / "x"), stack.reshape(6, 20))
    content = (tmp_path / "x").read_bytes()
    (tmp_path / "x").write_bytes(content[:-200])
    with pytest.raises(InputError, match="truncated"):
        load_signals(tmp_path / "x")


def test_tiff_colours(tmp_path):
    path, page = tmp_path / "x", PAGES[0].astype("u1")
    tifffile.imwrite(path, page, photometric="miniswhite")
    np.testing.assert_array_equal(read_matrix(path), 255 - page)
    tifffile.imwrite(path, page, colormap=np.tile(np.arange(256, dtype="u2")[::-1] * 257, (3, 1)))
    np.testing.assert_array_equal(read_matrix(path), 255 - page)
    for values, planes in ((COLOUR, "contig"), (COLOUR.transpose(2, 0, 1), "separate")):
        tifffile.imwrite(path, values, photometric="rgb", planarconfig=planes)
        np.testing.assert_allclose(read_matrix(path), COLOUR @ LUMA)
    tifffile.imwrite(path, COLOUR, planarconfig="contig", **GREY)
    np.testing.assert_array_equal(load_signals(path), COLOUR.reshape(20, 3).T)
    Image.new("CMYK", (3, 2), (0, 0, 0, 55)).save(path, "TIFF")
    np.testing.assert_array_equal(read_matrix(path), np.full((2, 3), 200))


def test_a_thumbnail_is_no_page_and_depths_must_agree(tmp_path):
    with tifffile.TiffWriter(tmp_path / "x") as tiff:
        tiff.write(pages_of("u1"), **GREY)
        tiff.write(np.zeros((2, 2), "u1"), subfiletype=1)
    np.testing.assert_array_equal(load_signals(tmp_path / "x"), PAGES.reshape(2, 20))
    tifffile.imwrite(tmp_path / "x", pages_of("u2")[0], append=True)
    with pytest.raises(InputError, match="page 1 is 8-bit, page 3 is 16-bit"):
        load_signals(tmp_path / "x")


@pytest.mark.parametrize("kind", ["TIFF", "PNG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_image_is_turned_upright(tmp_path, kind, orientation):
    image = Image.fromarray(pages_of("u1")[0])
    image.getexif()[274] = orientation
    image.save(tmp_path / "x", kind, exif=image.getexif())
    np.testing.assert_array_equal(read_matrix(tmp_path / "x"), ImageOps.exif_transpose(image))


@pytest.mark.parametrize("maximum", [15, 100, 255, 1023, 65535])
def test_netpbm_is_not_stretched(tmp_path, maximum):
    colour = COLOUR.astype(int) % (maximum + 1)
    for plain, values, expected in (
        (2, colour[..., 0], colour[..., 0]),
        (3, colour, colour @ LUMA),
    ):
        binary = values.astype(">u2" if maximum > 255 else "u1").tobytes()
        for version, body in (
            (plain, " ".join(map(str, values.flat)).encode()),
            (plain + 3, binary),
        ):
            (tmp_path / "x").write_bytes(b"P%d\n# 9\n5 4\n%d\n" % (version, maximum) + body)
            np.testing.assert_allclose(read_matrix(tmp_path / "x"), expected)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "PPM"])
def test_one_bit_is_zero_or_one(tmp_path, kind):
    Image.fromarray(PAGES[0] % 3 == 0).save(tmp_path / "x", kind)
    np.testing.assert_array_equal(read_matrix(tmp_path / "x"), PAGES[0] % 3 == 0)


def test_png_keeps_16_bit_colour(tmp_path):
    (tmp_path / "x").write_bytes(imagecodecs.png_encode(COLOUR))
    np.testing.assert_allclose(read_matrix(tmp_path / "x"), COLOUR @ LUMA)


def test_every_frame_of_a_gif(tmp_path):
    first, second = map(Image.fromarray, pages_of("u1"))
    first.save(tmp_path / "x", "GIF", save_all=True, append_images=[second])
    np.testing.assert_array_equal(load_signals(tmp_path / "x"), PAGES.reshape(2, 20))


@pytest.mark.parametrize("kind", ["c8", "c16"])
def test_a_complex_tiff(tmp_path, kind):
    tifffile.imwrite(tmp_path / "x", (PAGES * (1 + 2j)).astype(kind), **GREY)
    np.testing.assert_array_equal(load_signals(tmp_path / "x"), PAGES.reshape(2, 20) * (1 + 2j))


@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        ([[255, 0, 0], [0, 0, 0], [9, 9, 9]], {"photometric": "rgb"}, [76.245, 9]),
        ([0, 255, 9], {"photometric": "miniswhite"}, [0, 246]),
        (
            [0, 255, 9],
            {"colormap": np.tile(np.arange(256, dtype="u2")[::-1] * 257, (3, 1))},
            [0, 246],
        ),
    ],
)
def test_a_fill_value_marks_whole_pixels_as_stored(
    tmp_path, compression, stored, options, expected
):
    options = options | {"compression": compression, "extratags": [(42113, "s", 0, "0")]}
    tifffile.imwrite(tmp_path / "x", np.array([stored], "u1"), **options)
    np.testing.assert_allclose(
        load_signals(tmp_path / "x", patch=1, gaps="drop_signals").flat, expected
    )


@pytest.mark.parametrize("order", "<>")
def test_a_compressed_bigtiff_that_is_turned(tmp_path, order):
    options = {"byteorder": order, "compression": "lzw", "extratags": [(274, "H", 1, 6)]}
    tifffile.imwrite(tmp_path / "x", pages_of("u1"), bigtiff=True, **options, **GREY)
    expected = np.rot90(PAGES, -1, axes=(1, 2)).reshape(2, 20)
    np.testing.assert_array_equal(load_signals(tmp_path / "x"), expected)


def test_a_tiff_that_ends_before_its_first_page(tmp_path):
    Image.fromarray(COLOUR[..., 0]).save(tmp_path / "x", "TIFF", compression="tiff_lzw")
    (tmp_path / "x").write_bytes((tmp_path / "x").read_bytes()[:30])
    for options in ({}, {"patch": 2}):
        with pytest.raises(InputError, match="It is truncated"):
            load_signals(tmp_path / "x", **options)
