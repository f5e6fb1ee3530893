"""From the global options to an open vault."""

from datetime import date
from pathlib import Path

from msgspec import Struct

from hippod.actions.core.workspace import Clock, Progress, Workspace, no_progress, system_clock
from hippod.config.folders import default_config_file
from hippod.config.loading import load_settings
from hippod.config.settings import Settings
from hippod.vault.layout import find_vault


class Options(Struct, frozen=True):
    vault: str | None = None
    config: str | None = None
    today: date | None = None

    @property
    def config_file(self) -> Path:
        return Path(self.config).expanduser().absolute() if self.config else default_config_file()

    def settings(self) -> Settings:
        return load_settings(self.config_file, required=self.config is not None)

    def root(self, settings: Settings) -> Path:
        return find_vault(self.vault, settings, self.config_file)

    def open(self, progress: Progress = no_progress, clock: Clock = system_clock) -> Workspace:
        settings = self.settings()
        return Workspace(self.root(settings), settings, clock, today=self.today, progress=progress)
