"""Errors, translation, versions, processes and files. Nothing here knows about GPUs."""

from gpu_wizard.base.bundled import bundled_toml, resource
from gpu_wizard.base.errors import BadInput, Cancelled, Problem, WizardError
from gpu_wizard.base.i18n import LANGUAGES, N_, _, system_language
from gpu_wizard.base.versions import at_least, branch, minor, numbers, starts_with, within
