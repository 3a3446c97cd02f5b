"""gpu-wizard move"""

from gpu_wizard.base import _
from gpu_wizard.cli.invocation import Exit, Invocation
from gpu_wizard.jobs import move
from gpu_wizard.model import settings
from gpu_wizard.model.home import Home


def run(invocation: Invocation) -> Exit:
    old, new = invocation.workspace.home, Home.at(invocation.flag("folder"))
    if new.root.is_dir():
        new = Home.within(invocation.flag("folder"))
    move.check(old, new)
    question = _("Move everything from {old} to {new}?").format(old=old.root, new=new.root)
    for line in filter(None, (move.preview(old, new), *new.warnings())):
        invocation.tell(line)
    invocation.confirm(question)
    is_usual = move.is_usual(old)

    def remember() -> None:
        if is_usual:
            settings.remember_home(new)

    tenths_told = 0

    def tell_progress(copied_bytes: int, total_bytes: int) -> None:
        nonlocal tenths_told
        if (tenths := 10 * copied_bytes // max(total_bytes, 1)) > tenths_told:
            tenths_told = tenths
            invocation.tell(move.progress_text(copied_bytes, total_bytes))

    notices = move.move(invocation.workspace, new, remember, tell_progress)
    if not is_usual:
        notices.append(_("From now on, point to that folder with --home or GPU_WIZARD_HOME."))
    done = _("Everything is now in {path}.").format(path=new.root)
    invocation.answer({"home": str(new.root), "notices": notices}, "\n".join([done, *notices]))
    return Exit.DONE
