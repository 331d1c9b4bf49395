"""Long recordings are decoded a stretch at a time."""

import itertools
import tracemalloc

import numpy as np
import pytest
import scipy

import csbench
from csbench.pipeline import segments


def recording(length, seed=0):
    noise = np.random.default_rng(seed).standard_normal(length)
    return 1000 + 30 * scipy.ndimage.gaussian_filter1d(noise, 3)


def run(decoder, test):
    data = csbench.Wholes([recording(3000)], [test])
    settings = {"block": 32, "rows": 12, "bits": 10, "pieces": 500, "jobs": 1}
    return csbench.run(
        "reconstruct", data=data, designers=["sparse_binary"], decoders=[decoder], **settings
    )


@pytest.mark.parametrize("overlap", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_segments_keep_every_sample_once_however_it_arrives(overlap, seed, monkeypatch):
    monkeypatch.setattr(segments, "LENGTH", 20)
    monkeypatch.setattr(segments, "CONTEXT", 6)
    rng = np.random.default_rng(seed)
    samples = np.arange(4 * rng.integers(1, 60)).reshape(-1, 4)
    chunks = np.split(samples, np.unique(rng.integers(1, len(samples) + 1, 7))[:-1])
    parts = list(segments.cut(chunks, 4, overlap))
    np.testing.assert_array_equal(np.hstack([p.y.ravel()[p.kept] for p in parts]), samples.ravel())
    assert all(part.y[0, 0] == 4 * part.first and len(part.y) <= 9 for part in parts)
    if overlap:
        assert [p.first for p in parts] == [p.first for p in segments.cut([samples], 4, True)]


@pytest.mark.parametrize("decoder", ["lmmse", "least_squares"])
def test_a_stream_gives_the_answers_of_the_run(decoder):
    results = run(decoder, test := recording(140_000, 1))
    codec, (answer,) = results.codec(0), results.recovered(0).values()
    y = codec.measure_whole(test)
    streamed = np.hstack(list(codec.recover_stream(np.array_split(y, 37))))
    for found in (streamed, codec.recover_whole(y, test.shape), codec.recover(y).signals.ravel()):
        np.testing.assert_allclose(found, answer, atol=1e-4)
    np.testing.assert_allclose(codec.recover_whole(y, [139_999])[:-32], answer[:-33], atol=1e-4)


@pytest.mark.parametrize("decoder", ["lmmse", "least_squares"])
def test_an_endless_stream_takes_bounded_memory(decoder):
    codec = run(decoder, recording(640, 1)).codec(0)
    stream = codec.recover_stream(itertools.repeat(codec.measure_whole(recording(2**16, 2))))
    tracemalloc.start()
    samples = sum(map(len, itertools.islice(stream, 40)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * samples / 2
