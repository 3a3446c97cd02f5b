"""Takes the guide's pictures during a real install of PyTorch, on this machine's own card.

    xvfb-run python -m tools.screenshots FOLDER en|zh_CN light|dark [--version 2.11.0]

It installs into the default home, which must not exist yet, makes a second environment, and
watches a training run from that one. tests.manual.screens photographs the failures.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from gpu_wizard.base import i18n
from gpu_wizard.model.home import default_home
from gpu_wizard.ui import application
from gpu_wizard.ui.routes import Place
from tests.window import Bot, Student

TRAINING = """
import time, torch, torchvision
network = torchvision.models.resnet50().cuda()
optimizer = torch.optim.SGD(network.parameters(), lr=0.01)
images, labels = torch.randn(256, 3, 224, 224).cuda(), torch.randint(1000, [256]).cuda()
while True:
    for _step in range(120):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(images), labels).backward()
        optimizer.step()
    torch.cuda.synchronize()
    time.sleep(2)  # as if it saved a checkpoint
"""


def choose(person, version):
    person.settle_on(person.wizard.choose)
    if version:
        person.page.advice.versions["torch"].setCurrentText(version)


def first_install(person, shoot, version):
    wizard = person.wizard
    shoot("detect")
    person.next()
    choose(person, version)
    shoot("choose")
    person.next()
    person.wait(lambda: wizard.download.meter.share > 0.6 or person.page is not wizard.download)
    shoot("download", 0)
    person.wait(lambda: person.page is wizard.install and wizard.install.states.count("done"))
    shoot("install", 0.5)
    person.settle_on(wizard.verify)
    shoot("verify", 4)
    assert person.session.run.succeeded, person.text
    print(person.text)
    person.click("Done")


def second_visit(person, shoot, version):
    person.click("New environment")
    choose(person, version)
    person.type(person.page.name, "my-paper")
    assert person.session.spec.requests[0].version == version, person.text
    person.next()
    person.settle_on(person.wizard.verify)
    assert person.session.run.succeeded, person.text
    python = person.environments()["my-paper"].about.environment.python
    monitor = person.visit(Place.MONITOR)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "train.py").write_text(TRAINING)
        training = subprocess.Popen([python, "train.py"], cwd=folder)
        try:
            shoot("monitor", 58)
            (program,) = person.session.history.latest[0].processes
            assert (program.name, program.environment) == ("python train.py", "my-paper")
            print(person.session.history.latest[0], monitor.programs.item(0, 0).text())
            person.environments()
            shoot("environments", 2)
        finally:
            training.kill()
            training.wait()


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("language")
    parser.add_argument("scheme")
    parser.add_argument("--version")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    i18n.set_language(options.language)
    assert not default_home().root.exists()
    person = Student(Bot(), application.create(), options.scheme == "dark", home=default_home())
    person.window.resize(1040, 680)

    def shoot(name, after_s=0.3):
        person.pause(after_s)
        print(time.strftime("%X"), name, flush=True)
        language = "" if options.language == "en" else f".{options.language}"
        person.window.grab().save(str(options.folder / f"{name}{language}.png"))

    first_install(person, shoot, options.version)
    second_visit(person, shoot, options.version)
    person.close()


if __name__ == "__main__":
    main()
