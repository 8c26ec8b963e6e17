"""Crawl, turn, and then wave the head.

On the robot, or beside `snakebot run --mock`:   python steer.py
Over Wi-Fi, with the link from `snakebot status`:   python steer.py --link 'http://HOST:8080/?token=TOKEN'
"""

import argparse
import math
import sys
from collections.abc import Iterator

from snakebot import InputError, Robot, RunError

RATE_HZ = 50


def crawl(robot: Robot, seconds: float) -> None:
    robot.drive(heading_deg=0, speed_m_s=0.05, label="example")
    for heading_deg in (0, 45):
        robot.steer(heading_deg=heading_deg)
        robot.wait(seconds)  # raises if someone stops the robot, so the script goes no further
        status = robot.status()
        print(f"Goal {heading_deg}°: heading {status.heading_deg:.1f}°, {status.speed_m_s:.3f} m/s")


def wave(joint_count: int, seconds: float) -> Iterator[list[float]]:
    for step in range(round(seconds * RATE_HZ)):
        yield [30 * math.sin(2 * step / RATE_HZ)] + [0.0] * (joint_count - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description="Crawl, turn, and then wave the head.")
    parser.add_argument("--link", help="leave it out on the robot itself")
    parser.add_argument("--seconds", type=float, default=10, help="for each of the three parts")
    arguments = parser.parse_args()
    with Robot(arguments.link) as robot:  # leaving this block, in any way, stops the robot
        crawl(robot, arguments.seconds)
        joint_count = len(robot.status().joints.ids)
        robot.pose([0] * joint_count)
        robot.stream(wave(joint_count, arguments.seconds), RATE_HZ)
        print(f"Done: the robot is {robot.status().state}.")


if __name__ == "__main__":
    try:
        main()
    except (InputError, RunError) as error:
        sys.exit(f"Error: {error}")
