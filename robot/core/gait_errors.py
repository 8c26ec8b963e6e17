"""A gait may be anyone's plugin, so all that it raises or returns is checked."""

import math

import numpy as np

from control.gait import Action, Softness


class GaitError(Exception):
    """A gait raised or gave nonsense."""


class BlameGait:
    """A context in which any exception is the gait's fault."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, GaitError):
            raise GaitError(f"raised {type(error).__name__}: {error}") from error


def checked(action: Action, joints: int) -> Action:
    """The action in plain finite numbers, whatever the gait made it from."""
    angles = action.angles_rad = np.asarray(action.angles_rad, dtype=float)
    if angles.shape != (joints,):
        raise GaitError(f"gave {angles.size} angles for {joints} joints")
    if not math.isfinite(sum(angles.tolist())):
        raise GaitError("gave an angle that is NaN or infinite")
    action.signals = {
        str(name): float(value) for name, value in action.signals.items() if math.isfinite(value)
    }
    action.phase_rad, action.speed_m_s = _finite(action.phase_rad), _finite(action.speed_m_s)
    action.travelled_m = _finite(action.travelled_m)
    if action.soft is not None and not _is_sound(action.soft, joints):
        raise GaitError(
            "gave a `soft` that is not a `Softness` with figures above 0, for all joints or for each"
        )
    if action.progress not in ("moving", "stuck", "unknown"):
        raise GaitError("gave a `progress` other than moving, stuck or unknown")
    action.warning = str(action.warning) if action.warning else None
    return action


def _is_sound(soft: object, joints: int) -> bool:
    if not isinstance(soft, Softness):
        return False
    if type(soft.rated_share) is float:
        return soft.rated_share > 0 and soft.most_rad > 0
    shares = np.asarray(soft.rated_share, dtype=float)
    return shares.shape in ((), (joints,)) and bool(shares.min() > 0) and soft.most_rad > 0


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
