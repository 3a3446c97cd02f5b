"""The password dialog that sudo starts. The password goes to sudo, and never to the wizard."""

from PySide6.QtWidgets import QInputDialog, QLineEdit

from gpu_wizard.base import _, i18n
from gpu_wizard.ui import application


def ask(language: str) -> int:
    i18n.set_language(language if language in i18n.LANGUAGES else "en")
    _qt = application.create()
    prompt = _("This step needs administrator rights. Enter your login password:")
    password, given = QInputDialog.getText(None, "GPU Wizard", prompt, QLineEdit.EchoMode.Password)
    if given:
        print(password, flush=True)
    return 0 if given else 1
