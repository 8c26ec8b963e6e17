"""A plugin that reads what its base classes give each instance, which no class shows."""

import msgspec

from control.gait import Action, Gait
from control.laws import Published
from control.section import Section


class Nothing(msgspec.Struct):
    pass


class Stiff(Gait):
    """Lies straight."""

    name = "stiff"
    settings_type = Section
    state_type = Nothing

    def start(self, senses, goal):
        return Nothing()

    def step(self, state, senses, goal):
        return Action(0 * self.model.body.limits_rad, done=f"{self.settings} and {sorted(self.laws)}")


class Counting(Published):
    name = "counting"

    def body(self, crawl, now):
        crawl.own["calls"] = crawl.own.get("calls", 0.0) + self.model.step_s
        return self.settings.steer_gain / self.chain.segment_count / 100
