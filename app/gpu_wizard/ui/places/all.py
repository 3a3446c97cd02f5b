"""The class of each place."""

from gpu_wizard.ui.places.environments import EnvironmentsPlace
from gpu_wizard.ui.places.monitor import MonitorPlace
from gpu_wizard.ui.places.settings import SettingsPlace
from gpu_wizard.ui.places.troubleshoot import TroubleshootPlace
from gpu_wizard.ui.routes import Place
from gpu_wizard.ui.screen import Screen

PLACES: dict[Place, type[Screen]] = {
    Place.ENVIRONMENTS: EnvironmentsPlace,
    Place.MONITOR: MonitorPlace,
    Place.TROUBLESHOOT: TroubleshootPlace,
    Place.SETTINGS: SettingsPlace,
}
