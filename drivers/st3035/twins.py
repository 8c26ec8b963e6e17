"""Telling two servos on one id from a noisy wire.

Twins answer at once. Their replies overlap cleanly where they agree, so only what they measure shows them.
"""

from collections.abc import Iterator, Sequence

from drivers.st3035 import registers as reg
from drivers.st3035.exchange import Exchange
from drivers.st3035.protocol import read_request

_LENGTH = reg.CURRENT.end - reg.POSITION.address
_CLEAN_RUN = 3
_SAMPLES = 9


def sample_twins(servo_id: int) -> Iterator[Exchange]:
    """Reads for the caller to carry out, one by one. They end early if the first few are not garbled."""
    garbled = False
    for sample in range(_SAMPLES):
        if sample >= _CLEAN_RUN and not garbled:
            return
        exchange = Exchange(read_request(servo_id, reg.POSITION.address, _LENGTH), (servo_id,), _LENGTH)
        yield exchange
        garbled |= exchange.garbled


def looks_like_twins(samples: Sequence[Exchange]) -> bool:
    return sum(sample.garbled and not sample.answered for sample in samples) > _SAMPLES // 2
