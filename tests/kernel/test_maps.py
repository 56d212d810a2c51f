import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from microseg.runtime.kernel.features import values_of
from microseg.runtime.kernel.maps import entries_of, make_map

# The 40 bits of a hash that a map keeps. Those of the second sort all start at the last slot, and so wrap round.
KEYS = st.integers(1, 2**40 - 1) | st.integers(0, 50).map(lambda high: high << 20 | 0xFFFFF)
VALUES = st.integers(0, 2**24 - 1)


def hashes(keys, low_bits=0):
    return np.array([key << 24 | low_bits for key in keys], np.uint64)


@given(st.dictionaries(KEYS, VALUES, max_size=40), st.lists(KEYS), VALUES)
def test_a_map_answers_like_a_dict(entries, others, low_bits):
    slots, asked = make_map(hashes(entries, low_bits), np.array([*entries.values()])), [*entries, *others]
    assert values_of(slots, hashes(asked, low_bits)).tolist() == [entries.get(key, -1) for key in asked]
    kept, values = entries_of(slots)
    assert dict(zip((kept >> 24).tolist(), values.tolist(), strict=True)) == entries


@given(st.dictionaries(KEYS, VALUES, max_size=40))
def test_the_same_entries_in_another_order_give_the_same_bytes(entries):
    keys, values = hashes(entries), np.array([*entries.values()])
    assert make_map(keys, values).tobytes() == make_map(keys[::-1], values[::-1]).tobytes()
