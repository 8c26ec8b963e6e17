"""Stand-ins for system programs, which note how they were called and change nothing."""


class Programs:
    def __init__(self, folder, *names):
        self.folder = folder
        self._log = folder / "calls.txt"
        folder.mkdir(parents=True)
        self._log.touch()
        for name in names:
            self.add(name)

    def add(self, name, then="exit 0"):
        program = self.folder / name
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(f'#!/bin/sh\necho "{name} $*" >> "{self._log}"\n{then}\n')
        program.chmod(0o755)

    def take_calls(self):
        calls = self._log.read_text().splitlines()
        self._log.write_text("")
        return calls
