"""All that a gait or a law needs to import. docs/guide/write-a-gait.md walks through one of each."""

from control.body import Body, Floats, Model, Servo
from control.crawl import Crawl, Situation
from control.gait import Action, Aiming, Gait, Goal, Softness
from control.laws import Default, Laws, Published
from control.policy import Policy
from control.section import Section, about, within
from control.senses import Senses
from control.turning import Turning

__all__ = [
    "Action", "Aiming", "Body", "Crawl", "Default", "Floats", "Gait", "Goal", "Laws", "Model", "Policy",
    "Published", "Section", "Senses", "Servo", "Situation", "Softness", "Turning", "about", "within",
]  # fmt: skip
