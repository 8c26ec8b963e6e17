"""Work that need not be done on every tick. The chores take turns, so that no tick has them all."""

from typing import Literal, get_args

# docs/reference/architecture.md says what each of them covers.
Chore = Literal["model", "steering", "learning", "tracking"]
CHORES: tuple[Chore, ...] = get_args(Chore)
LONGEST_STEP_S = 0.04


def rota(step_s: float) -> list[frozenset[Chore]]:
    """What is due on each tick of a round. A slow loop has a short round, with several chores a tick."""
    ticks = max(int(LONGEST_STEP_S / step_s + 1e-6), 1)
    return [frozenset(CHORES[tick::ticks]) for tick in range(ticks)]


def chore_step_s(step_s: float) -> float:
    """From one turn of a chore to its next."""
    return step_s * len(rota(step_s))
