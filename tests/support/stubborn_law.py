"""A plugin whose law bears left, whatever the goal."""

from snakebot.plugin import Default


class Stubborn(Default):
    name = "stubborn"

    def body(self, crawl, now):
        return 0.05
