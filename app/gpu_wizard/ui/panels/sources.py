"""Where to download from: a region's mirrors, a mirror of one's own, and a proxy."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from gpu_wizard.base import BadInput, _
from gpu_wizard.model.network import CHINA, Network, public
from gpu_wizard.ui import controls, widgets
from gpu_wizard.ui.session import Session


class SourcesForm(QWidget):
    edited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, network, saved = session, session.workspace.network, session.sources
        text = _("Use mirrors in mainland China")
        self.china = controls.switch(text, network.region == CHINA, self._on_toggled)
        text = _("My network can only reach PyPI and conda-forge")
        self.registries = controls.switch(text, saved.registries_only, self._on_toggled)
        self.mirror, self.proxy = QLineEdit(" ".join(saved.mirrors)), QLineEdit(network.proxy)
        fields = QGridLayout()
        described = (
            (self.mirror, _("Your own mirror"), "https://…/simple"),
            (self.proxy, _("Proxy"), _("Leave empty to use the system’s setting")),
        )
        for at, (field, name, hint) in enumerate(described):
            field.setAccessibleName(name)
            field.setPlaceholderText(hint)
            field.editingFinished.connect(self.edited)
            fields.addWidget(widgets.label(name, wrap=False), at, 0)
            fields.addWidget(field, at, 1)
        self.mistake = widgets.label("", "bad")
        mirror = _("A mirror is a nearby copy. The fastest one is used, and every file is checked.")
        main = _("These are Python’s two main download sites. Some schools block all others.")
        switches = controls.explained(self.china, mirror), controls.explained(self.registries, main)
        layout = widgets.column(*switches, fields, self.mistake, spacing=8)
        if others := _addresses(session.workspace.without_sources(saved).network):
            text = _("Also in use, from your course or other tools: {addresses}")
            layout.addWidget(widgets.label(text.format(addresses=_(", ").join(others)), "small"))
        self.setLayout(layout)
        self.mistake.hide()
        self._applied = self._values()

    def apply(self) -> bool:
        """Each field by itself, so that a mistake in one does not hold back the others."""
        mistakes = []
        for name, value in self._values().items():
            try:
                if value != self._applied[name]:
                    self._session.use_sources(**{name: value})
                    self._applied[name] = value
            except BadInput as error:
                mistakes.append(str(error))
        widgets.show_text(self.mistake, " ".join(mistakes))
        return not mistakes

    def _values(self) -> dict[str, object]:
        return {
            "region": CHINA if self.china.isChecked() else "",
            "mirrors": tuple(self.mirror.text().split()),
            "proxy": self.proxy.text().strip(),
            "registries_only": self.registries.isChecked(),
        }

    def _on_toggled(self, _is_on: bool) -> None:
        self.edited.emit()


def in_words(session: Session) -> str:
    """Whatever differs from the usual, in one line."""
    network = session.workspace.network
    parts = [
        _("Mirrors in mainland China") if network.region == CHINA else "",
        _("Your own mirror") if _addresses(network) else "",
        network.proxy and _("Proxy {address}").format(address=public(network.proxy)),
        _("PyPI and conda-forge only") if session.asking(session.spec).registries_only else "",
    ]
    return " · ".join(filter(None, parts))


def _addresses(network: Network) -> list[str]:
    mirrors = (url for urls in network.mirrors.values() for url in urls)
    return [widgets.breakable(public(url)) for url in (*network.origins.values(), *mirrors)]
