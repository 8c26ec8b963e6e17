"""The lamp driver on gpiozero's mock pins."""

import warnings
from types import SimpleNamespace

import gpiozero
import pytest

from drivers.lamp import LampDriver
from drivers.mock.clock import SimulatedClock
from drivers.mock.lamp import MockLamp


@pytest.fixture
def mock():
    mock = MockLamp(lambda: mock.is_broken)
    mock.is_broken = False
    yield mock
    mock.pins.reset()


def test_it_starts_off_dims_and_leaves_off(mock):
    lamp = LampDriver(12, 2000, mock.import_module)
    lamp.tend()
    pin = mock.pins.pin(12)
    assert (pin.state, pin.frequency, lamp.level) == (0, None, 0)
    for level, frequency in [(0.4, 2000), (0, None), (1, None), (0.7, 2000), (1, None)]:
        lamp.dim(level)
        assert (pin.state, pin.frequency, lamp.level) == (level, frequency, level)
    lamp.close()
    assert pin.state == 0


@pytest.mark.parametrize("labels", [{0: "pinctrl-bcm2711"}, {0: "gpio-brcmstb", 4: "pinctrl-rp1"}])
def test_the_headers_chip_is_found_by_its_label(mock, labels):
    mock.labels = labels
    lamp = LampDriver(18, 2000, mock.import_module)
    lamp.tend()
    lamp.dim(1)
    assert mock.pins.pin(18).state == 1


def test_a_gpiozero_that_would_drive_another_chip_is_refused(mock):
    mock.heeds_chip = False
    lamp = LampDriver(18, 2000, mock.import_module)
    lamp.tend()
    assert lamp.level is None
    assert "the header is gpiochip15" in lamp.trouble.seen
    assert "python3-gpiozero" in lamp.trouble.remedy


def test_an_import_that_fails_in_an_unwritable_directory_is_a_warning_and_is_tried_again(mock):
    clock = SimulatedClock()
    lamp = LampDriver(18, 2000, mock.import_module, clock)
    mock.is_broken = True
    lamp.tend()
    lamp.dim(1.0)
    assert "working directory" in lamp.trouble.remedy
    assert lamp.level is None

    mock.is_broken = False
    lamp.tend()
    assert lamp.trouble  # not yet
    clock.sleep(2)
    lamp.tend()
    assert (lamp.trouble, lamp.level) == (None, 0)
    lamp.close()


def test_a_pin_that_is_taken_is_named(mock):
    with gpiozero.LED(18, pin_factory=mock.pins):
        lamp = LampDriver(18, 2000, mock.import_module)
        lamp.tend()
    assert "GPIO 18" in lamp.trouble.part
    assert "in use" in lamp.trouble.seen


def test_the_first_back_ends_failure_is_told_and_not_the_last_ones():
    def fall_back(*_, **__):
        warnings.warn(
            gpiozero.PinFactoryFallback("Falling back from lgpio: No module named 'lgpio'"), stacklevel=1
        )
        raise gpiozero.BadPinFactory("Unable to load any default pin factory!")

    def without_lgpio(name):
        if name != "gpiozero":
            raise ModuleNotFoundError(name)
        return SimpleNamespace(PWMLED=fall_back)

    lamp = LampDriver(18, 2000, without_lgpio)
    lamp.tend()
    assert "No module named 'lgpio'" in lamp.trouble.seen
    assert "apt" in lamp.trouble.remedy


def test_a_pin_that_fails_in_use_is_a_warning(mock, monkeypatch):
    def fail(_value):
        raise OSError("GPIO busy")

    lamp = LampDriver(18, 2000, mock.import_module)
    lamp.tend()
    monkeypatch.setattr(mock.pins.pin(18), "_set_state", fail)
    lamp.dim(0.5)
    assert (lamp.trouble.seen, lamp.level) == ("GPIO busy", None)
