"""Where to download from: a region's mirrors, a mirror of one's own, and a proxy."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from gpu_wizard.base import BadInput, _
from gpu_wizard.model.network import CHINA
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialog import Dialog
from gpu_wizard.ui.session import Session


class SourcesDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(_("Download sources"), parent)
        self._session, network = session, session.workspace.network
        self.china = QCheckBox(_("Use mirrors in mainland China"))
        self.china.setAccessibleName(self.china.text())
        self.china.setChecked(network.region == CHINA)
        own = (f"{source}={url}" for source, urls in network.mirrors.items() for url in urls)
        self.mirror, self.proxy = QLineEdit(" ".join(own)), QLineEdit(network.proxy)
        form = QFormLayout()
        for field, name, hint in (
            (self.mirror, _("Your own mirror"), "https://…/simple"),
            (self.proxy, _("Proxy"), _("Empty: the system’s setting")),
        ):
            field.setAccessibleName(name)
            field.setPlaceholderText(hint)
            form.addRow(name, field)
        self.mistake = widgets.label("", "bad")
        self.use = widgets.button(_("Use these"), self._apply, "primary")
        self.use.setDefault(True)
        about = _("A mirror is a nearby copy. The fastest one is used, and every file is checked.")
        buttons = widgets.row(None, widgets.button(_("Cancel"), self.reject), self.use)
        proxy = _("A proxy passes your downloads on. Leave it empty unless you were given one.")
        above, below = widgets.label(about, "muted"), widgets.label(proxy, "muted")
        self.fill(above, self.china, form, below, self.mistake, buttons, width=600)

    def _apply(self) -> None:
        workspace, region = self._session.workspace, CHINA if self.china.isChecked() else ""
        network = replace(workspace.network, mirrors={}, region=region)
        try:
            network = network.with_mirrors(self.mirror.text().split()).with_proxy(self.proxy.text())
        except BadInput as error:
            self.mistake.setText(widgets.breakable(str(error)))
            self.resize(self.width(), self.heightForWidth(self.width()))
            return
        self._session.workspace = replace(workspace, network=network)
        self.accept()
