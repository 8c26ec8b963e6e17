"""The `sim` section: how the simulated world really is, apart from what the firmware believes."""

from typing import Annotated, Literal

from control.section import Section, about, within


class SimSettings(Section, frozen=True):
    world: Annotated[Literal["planar", "mujoco"], about("The physics; `--world` sets it too")] = "planar"
    seed: Annotated[int, within(0, 2**32 - 1, "Seeds the noise, the gyro's bias and the zero errors")] = 1
    friction: Annotated[Literal["viscous", "coulomb"], about("The planar world's ground; MuJoCo's is Coulomb")] = (
        "viscous"
    )
    along: Annotated[float, within(0, 1e3, "Friction along a link: N·s/m if viscous, else a coefficient")] = 0.1
    across: Annotated[float, within(0, 1e3, "Friction across a link, in the same unit")] = 1.0
    slope_deg: Annotated[float, within(-80, 80, "The ground rises by this much along x")] = 0.0
    channel_width_m: Annotated[float, within(0.01, 5, "Distance between two walls along x (MuJoCo)")] | None = None
    channel_taper: Annotated[float, within(-0.2, 0.2, "Metres that the channel widens a metre along x")] = 0.0
    wall_friction: Annotated[float, within(0, 5, "The walls' Coulomb coefficient")] = 0.3
    gyro_drift_deg_s: Annotated[
        float, within(-10, 10, "Gyro bias that appears only while the robot moves, so rest cannot reveal it")
    ] = 0.0
    zero_error_deg: Annotated[float, within(0, 20, "Each joint's zero is wrong by up to this much")] = 1.0
    adapter: Annotated[Literal["waveshare", "urt1", "none"], about("Whose USB latency the bus has")] = "waveshare"
    from_shop: Annotated[
        bool, about("Every servo has id 1, horns are at random, some joints reversed, the IMU upside down")
    ] = False
    faults: Annotated[tuple[str, ...], about("Faults to inject, each as `--inject` takes it")] = ()
