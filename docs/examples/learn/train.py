"""Learn ripple.py's weights in Snake-v0, by an evolution strategy: python train.py [WEIGHTS] [GENERATIONS]"""

import multiprocessing
import sys
from pathlib import Path

import gymnasium
import numpy as np
from cmaes import CMA
from ripple import START, act, clock_hz

HERE = Path(__file__).parent
environment = gymnasium.make(
    "snakebot:Snake-v0", config=HERE / "robot.yaml", episode_s=10, metres_per_joule=0.012
)


def episode(weights, seed):
    heading_deg = 30 * (-1) ** seed
    observation, _ = environment.reset(
        seed=seed, options={"clock_hz": clock_hz(weights), "heading_deg": heading_deg}
    )
    total, over = 0.0, False
    while not over:
        observation, reward, faulted, truncated, _ = environment.step(act(weights, observation))
        total, over = total + reward, faulted or truncated
    return total


def train(output=HERE / "ripple.txt", generations=20):
    search = CMA(np.zeros(len(START)), sigma=0.7, population_size=8, seed=1)
    with multiprocessing.Pool() as pool:
        for generation in range(int(generations)):
            # Each generation meets a new robot, the same for all its members, so that they compare fairly.
            members = [search.ask() for _ in range(search.population_size)]
            rewards = pool.starmap(episode, [(weights, generation) for weights in members], chunksize=1)
            search.tell([(weights, -reward) for weights, reward in zip(members, rewards, strict=True)])
            print(f"Generation {generation + 1}: median reward {np.median(rewards):.2f} m")
    np.savetxt(output, search.mean, "%.3f")


if __name__ == "__main__":
    train(*sys.argv[1:])
