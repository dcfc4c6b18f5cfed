import numpy as np
from hypothesis import strategies as st

from livegist.processors.events import Word


@st.composite
def speech_segments(draw):
    """Arbitrary samples, with words that may be empty, overlap or lie outside them."""
    noise = np.random.default_rng(draw(st.integers(0, 9))).normal(size=draw(st.integers(0, 40000)))
    samples = (noise * draw(st.sampled_from([0, 1e-7, 0.1, 1e30]))).astype(np.float32)
    samples[::977] = draw(st.sampled_from([0, np.nan, np.inf]))
    times = sorted(draw(st.lists(st.tuples(st.floats(9, 13), st.floats(0, 3)), max_size=6)))
    return samples, 10.0, [Word("word", start, start + length) for start, length in times]
