"""`snakebot ros`. The tests that start ROS are in with_rclpy.py, and run only in a namespace."""

import importlib.util
from pathlib import Path

import pytest

from tests.support import ros_namespace


@pytest.mark.slow
def test_the_node_with_real_rclpy(tmp_path):
    if obstacle := ros_namespace.obstacle():
        pytest.skip(obstacle)
    done = ros_namespace.run_isolated(tmp_path, "-s", Path(__file__).with_name("with_rclpy.py"))
    print(done.stdout)
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(bool(importlib.util.find_spec("rclpy")), reason="ROS is installed")
def test_without_ros_it_says_what_is_missing(snakebot):
    done = snakebot("ros")
    assert done.returncode == 2 and "needs rclpy" in done.stderr and "setup.bash" in done.stderr
