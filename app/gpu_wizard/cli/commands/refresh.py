"""gpu-wizard refresh, and the look-up that other commands make for a release that is named."""

from gpu_wizard.base import BadInput, WizardError, _
from gpu_wizard.choose.names import framework_name
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.spec import Spec


def run(invocation: Invocation) -> Exit:
    from gpu_wizard.jobs import refresh

    workspace = invocation.with_network()
    catalog = workspace.catalog
    names = [*dict.fromkeys(framework_name(word, catalog) for word in invocation.flag("names"))]
    for framework in (catalog.frameworks[name] for name in names):
        if not framework.reader:
            message = _("{name} is not on PyPI, so the wizard cannot look up its versions.")
            remedy = _("A newer GPU Wizard, or a newer catalog, may know them.")
            raise BadInput(message.format(name=framework.title), remedy)
    report = refresh.refresh(workspace, names, invocation.tell)
    text = "\n    ".join([report.headline, *report.lines()])
    invocation.answer(report.as_json(), f"{text}\n{report.caveat}".strip())
    return Exit.DONE


def with_named_releases(invocation: Invocation, workspace: Workspace, spec: Spec) -> Workspace:
    """If one cannot be had, the choice goes on to refuse it, and names the nearest that works."""
    if not (unknown := workspace.unknown(spec)):
        return workspace
    from gpu_wizard.jobs import refresh  # loaded late, since most installs do without it

    invocation.tell(refresh.looking_up(unknown))
    try:
        report = refresh.look_up(unknown, workspace)
    except WizardError as error:
        invocation.tell(str(error))
        return workspace
    for line in report.lines():
        invocation.tell(line)
    return workspace.knowing(report.learned)
