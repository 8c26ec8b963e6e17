import json
import os
import socket
from pathlib import Path

import msgspec
import pytest

from control.model.ground import Ground
from robot.errors import InputError, SettingError
from robot.settings.calibration import (
    Calibration,
    ImuCalibration,
    Surface,
    load_calibration,
    save_calibration,
)
from robot.settings.configuration import load, naming_sources
from robot.settings.lens import Lens
from robot.settings.sections import Joint, Settings
from tests.support.folders import ROOT

CLEAN = "ground:\n  along: 1e-3\nimu:\n  address: 0x28\nloop:\n  rate_hz: 50\ncamera:\n  enabled: false\n"


@pytest.fixture
def written(tmp_path):
    def write(content):
        path = tmp_path / "robot.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(" ", "\xa0"),
        "---\n# mine\nformat: 1\n" + CLEAN + "web:\n  # port: 1\nsim:\n",
        CLEAN.replace("50", "050").replace("false", "No").replace("1e-3", '"0.001"'),
        "ground.along: 1E-3\nimu.address: 40\nloop: {rate_hz: 50.0}\ncamera: {enabled: off}",
    ],
)
def test_a_file_as_people_save_it_reads_the_same(written, content):
    settings = load(written(content)).settings
    assert (settings.ground.along, settings.imu.address, settings.loop.rate_hz) == (0.001, 0x28, 50)
    assert (settings.camera.enabled, settings.ground.across) == (False, 1.0)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("loop: {rate: 50}", "loop.rate: unknown setting; did you mean `rate_hz`"),
        ("loop: {rate_hz: 50}\nloop: {priority: 1}", "line 2: loop: repeated key"),
        ("loop: {rate_hz: 50}\nloop.rate_hz: 60", "loop.rate_hz: is given twice"),
        ("ground: {along: .nan}", "ground.along: nan"),
        ("ground: {along: 'nan'}", "ground.along"),
        ("ground:\n  along: 0,1", "point for decimals"),
        ("loop: {rate_hz: 0}", "loop.rate_hz: 0 is not allowed; give a number from 10 to 1000"),
        ("loop:\n  rate_hz:", "loop.rate_hz: an empty value"),
        ("body: {joints: [{id: 1}, {id: 2}, {id: 2}, {id: 4}]}", "body.joints: repeats servo id 2"),
        ("body: {joints: [{id: 1}, {id: 2}, {id: 3}, {sign: 1}]}", "body.joints[3].id: is missing"),
        ("body: {joints: [{id: 1}]}", "from 4 to 24"),
        ("body: {link_mass_kg: [0.1, 0.2]}", "9 joints make 10 links"),
        ("sim: {frction: coulomb}", "sim.frction"),
        ('bus: {port: "\\U99999999"}', "backslash escape"),
        ("format: 2", "upgrade"),
        ("profile: nonsense", "give one of orthogonal, paper, planar"),
        ("loop:\n\trate_hz: 50", "line 2: a tab"),
        ("loop:rate_hz", "a space after each colon"),
        ("# caf\xe9".encode("latin-1"), "not UTF-8"),
        ("a: " + "[" * 50_000, "20 levels"),
        ("a: &a [*a]", "20 levels"),
        ("".join(f"k{n}: &k{n} [{f'*k{n - 1},' * 9 if n else 1}]\n" for n in range(12)), "100,000 values"),
        ("#" * 1_000_001, "1,000,000 bytes"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_wrong_file_is_refused_with_its_name_the_key_and_what_to_do(written, content, words):
    with pytest.raises(InputError) as refusal:
        load(written(content))
    assert "robot.yaml" in str(refusal.value)
    assert words in str(refusal.value)


def test_layers_lie_in_order_and_an_error_names_its_own(written):
    path = written("profile: orthogonal\nloop: {priority: 7}\nplugins: mine.py")
    configuration = load(path, ["body.joints[1].sign=-1", "loop.priority=8", "loop.priority=9"])
    settings = configuration.settings
    assert (settings.loop.rate_hz, settings.loop.priority) == (50, 9)
    assert settings.body.joints[1] == Joint(id=2, axis="pitch", sign=-1)
    assert settings.plugins == (path.replace("robot.yaml", "mine.py"),)
    with pytest.raises(InputError, match=r"^--set: loop\.rate_hz"):
        load(path, ["loop.rate_hz=1"])


@pytest.mark.parametrize(
    ("content", "sets", "key", "source"),
    [
        ("", [], "loop.rate_hz", "the defaults"),
        ("loop: {priority: 7}", ["web.port=1"], "loop.rate_hz", "the defaults"),
        ("loop:", [], "loop.rate_hz", "the defaults"),
        ("loop: {rate_hz: 50}", ["loop.priority=1"], "loop.rate_hz", "robot.yaml"),
        ("profile: orthogonal\nloop: {priority: 7}", [], "loop.rate_hz", "orthogonal.yaml"),
        ("", ["body.joints[0].sign=-1"], "body.joints[3].zero", "calibration.json"),
        ("", ["body.joints[3].zero=9"], "body.joints[3].zero", "--set"),
        ("imu: {mounting_deg: [1, 2, 3]}", ["imu.bus=3"], "imu.mounting_deg", "calibration.json"),
    ],
)
def test_an_error_blames_whoever_gave_the_key(written, content, sets, key, source):
    joints = tuple(Joint(id=number) for number in range(1, 10))
    save_calibration(
        load().paths.state, Calibration(joints=joints, imu=ImuCalibration((0, 0, 90), (0, 0, 0)))
    )
    with pytest.raises(InputError) as refusal, naming_sources(load(written(content), sets).layers):
        raise SettingError(key, "is wrong")
    assert str(refusal.value).endswith(f"{source}: {key}: is wrong")


def test_a_default_at_odds_with_a_given_setting_names_both(written):
    with pytest.raises(
        InputError, match=r"^the defaults, with safety.hot_c from .*robot.yaml: safety.warm_c"
    ):
        load(written("safety: {hot_c: 45}"), ["safety.hold_s=5"])


def test_an_unknown_surface_is_blamed_on_whoever_named_it(written):
    save_calibration(load().paths.state, Calibration(surfaces={"tiles": Surface(Ground(), 0.1, "tape")}))
    with pytest.raises(InputError, match=r"^--set: ground.surface"):
        load(written("ground: {surface: tiles}"), ["ground.surface=ice"])
    with pytest.raises(InputError, match=r"robot.yaml: ground.surface"):
        load(written("ground: {surface: ice}"))


def test_a_choice_may_be_spelt_as_on_its_datasheet():
    settings = load(None, ["imu.model=MPU-6050", "body.joints.3.axis=Pitch"]).settings
    assert (settings.imu.model, settings.body.joints[3].axis) == ("mpu6050", "pitch")


def test_clients_take_the_installed_socket_only_while_it_is_served(monkeypatch):
    installed = Path(os.environ["RUNTIME_DIRECTORY"]) / "installed.sock"
    monkeypatch.setattr("robot.settings.paths.INSTALLED_SOCKET", installed)
    monkeypatch.delenv("RUNTIME_DIRECTORY")
    own = load(serving=True).paths.socket
    with socket.socket(socket.AF_UNIX) as service:
        service.bind(str(installed))
        service.listen()
        assert (load().paths.socket, load(serving=True).paths.socket) == (installed, own)
    assert load().paths.socket == own != installed


def test_the_planar_profile_is_the_default():
    assert load("planar").settings == load().settings == Settings()


def test_calibration_lies_over_the_file_and_says_so(written):
    joints = tuple(Joint(id=number, sign=-1, zero=2000, limit_deg=80) for number in range(1, 10))
    surfaces = {
        "carpet": Surface(Ground(across=4), 0.02, "slalom"),
        "tiles": Surface(Ground(across=2), 0.1, "tape"),
    }
    imu = ImuCalibration((180, 0, 0), (0, 0, 0))
    save_calibration(
        load().paths.state, Calibration(joints=joints, imu=imu, surfaces=surfaces, surface="carpet")
    )
    configuration = load(written("ground: {across: 1.5}\nbody.joints.0.limit_deg: 50"))
    settings = configuration.settings
    assert settings.body.joints[:2] == (Joint(1, "yaw", -1, 2000, 50), Joint(2, "yaw", -1, 2000, 80))
    assert (settings.imu.mounting_deg, settings.ground.across, settings.ground.surface) == (
        (180, 0, 0),
        4,
        "carpet",
    )
    assert "calibration.json replaces ground.across" in configuration.overridden()[0]
    assert load(None, ["ground.surface=tiles"]).settings.ground.across == 2
    by_hand = load(None, ["ground.across=3"]).settings.ground
    assert (by_hand.across, by_hand.surface) == (3, None)
    assert load("orthogonal").settings.body.joints[1] == Joint(id=2, axis="pitch")


def test_saving_a_calibration_keeps_the_one_before(tmp_path):
    first = Calibration(imu=ImuCalibration((0, 0, 90), (1, 2, 3)))
    path = save_calibration(tmp_path, first)
    save_calibration(tmp_path, Calibration())
    path.write_text(path.read_text()[:20])
    with pytest.raises(InputError, match=r"calibration\.json\.bak"):
        load_calibration(tmp_path)
    (tmp_path / "calibration.json.bak").replace(path)
    assert load_calibration(tmp_path) == first
    path.write_text('{"format": 4, "new": 1}')
    with pytest.raises(InputError, match="newer"):
        load_calibration(tmp_path)


@pytest.mark.parametrize("command", [["sim", "--json"], ["run", "--mock"], ["gaits", "--json"]])
def test_a_wrong_gait_setting_stops_start_up(snakebot, written, command):
    sides = "".join(f"{part}: {{enabled: false}}\n" for part in ("web", "camera", "light"))
    done = snakebot(*command, "--config", written(sides + "gaits: {serpentine: {amplitude: 3}}"))
    assert done.returncode == 2
    assert "robot.yaml: gaits.serpentine.amplitude: unknown setting" in done.stderr
    if "--json" in command:
        assert list(json.loads(done.stdout)) == ["error"]


def test_a_calibration_of_format_1_is_saved_as_format_3_with_nothing_lost(tmp_path):
    old = load_calibration(ROOT / "tests/data/state1")
    imu = ImuCalibration(old.imu.mounting_deg, old.imu.gyro_bias_deg_s, gyro_scale=1.02)
    save_calibration(tmp_path, msgspec.structs.replace(old, imu=imu))
    assert load_calibration(tmp_path) == msgspec.structs.replace(old, format=3, imu=imu)


def test_a_calibration_of_format_2_opens_whole():
    imu = load(None, [f"paths.state={ROOT / 'tests/data/state2'}"]).settings.imu
    assert (imu.mounting_deg, imu.gyro_scale) == ((180, 0, 90), 0.9812)
    assert (imu.gyro_bias_deg_s_per_c, imu.accelerometer_offset_mg) == ((0.04, -0.02, 0.03), (31, -52, 18))


def test_a_calibration_of_format_3_gives_the_lens():
    assert load().settings.camera.lens is None
    lens = load(None, [f"paths.state={ROOT / 'tests/data/state3'}"]).settings.camera.lens
    assert lens == Lens(640, 480, (520, 521), (322.5, 236), (-0.2, 0.05, 0.001, -0.002, 0))


def test_a_lens_scales_to_its_own_shape_only():
    lens = Lens(640, 480, (520, 521), (319.5, 236))
    assert lens.scaled_to(1280, 960) == Lens(1280, 960, (1040, 1042), (639.5, 472.5))
    with pytest.raises(InputError, match="640 × 480, and these are 1280 × 720, which is another shape"):
        lens.scaled_to(1280, 720)


def test_a_file_may_state_the_lens_and_names_its_tags_from_its_own_folder(tmp_path):
    path = tmp_path / "robot.yaml"
    lens = "{width_px: 640, height_px: 480, focal_px: [500, 500], centre_px: [320, 240]}"
    path.write_text(f"camera: {{tags: hall.yaml, lens: {lens}}}")
    camera = load(str(path)).settings.camera
    assert (camera.tags, camera.lens.focal_px) == (str(tmp_path / "hall.yaml"), (500, 500))
    with pytest.raises(InputError, match="did you mean `focal_px`"):
        load(str(path), ["camera.lens.focal=3"])


def test_calibration_and_tuning_of_format_1_still_open_whole():
    state = ROOT / "tests/data/state1"
    settings = load(None, [f"paths.state={state}"]).settings
    assert load_calibration(state).joints[0] == Joint(1, "yaw", -1, 2040, 85, -1022)
    assert (settings.imu.mounting_deg, settings.servo.lag_s) == ((180, 0, 90), 0.05)
    assert settings.ground == Ground(0.1, 0.45, "carpet", "coulomb", uncertainty=0.03)
    assert (settings.gaits["serpentine"]["steer_gain"], settings.safety.hold_s) == (1.5, 20)
