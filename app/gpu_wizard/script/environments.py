"""The steps that make an environment and prove it, as a script's lines."""

import hashlib
from pathlib import Path, PurePosixPath

from gpu_wizard.base import files
from gpu_wizard.base.bundled import resource
from gpu_wizard.base.i18n import _
from gpu_wizard.environments import activation
from gpu_wizard.environments.configure import Configure, RegisterKernel
from gpu_wizard.environments.fetch import Download, Resolve
from gpu_wizard.environments.install import CreateEnvironment, InstallWheels, UnpackArchives
from gpu_wizard.environments.prove import CheckGpu, Probe
from gpu_wizard.environments.shell_variables import SetVariables, with_block
from gpu_wizard.frameworks import tensorflow_steps as tensorflow
from gpu_wizard.frameworks.julia_steps import AddCudaPackage
from gpu_wizard.jobs.job import Job
from gpu_wizard.model.environment import RECEIPT, Environment
from gpu_wizard.model.lock import Lock
from gpu_wizard.script import places, preparing
from gpu_wizard.script.phrases import Renderers, by_hand, fetch
from gpu_wizard.script.places import WORK
from gpu_wizard.script.shells import Call, Comment, Lines, Unless


def opening(job: Job) -> Lines:
    yield Call("begin", job.journal.machine.platform)
    for environment in job.environments.values():
        hashes = " ".join(sorted(each.sha256 or "" for each in _lock(environment).artifacts))
        yield Call("claim", _prefix(environment), hashlib.sha256(hashes.encode()).hexdigest()[:16])
    if job.environments:  # there are none where everything goes into WSL
        yield Call("save", WORK / "assist.py", text=_resource("script/assist.py"))
        yield fetch("micromamba", preparing.micromamba(job.home), job)
        yield Call("unpack_micromamba")


def closing(job: Job) -> Lines:
    if job.environments:
        yield Call("step", _("Ready. Use this Python:"))
    for environment in job.environments.values():
        yield Call("say", places.inside(environment.python, job.home))


def _resolve(step: Resolve, _job: Job) -> Lines:
    count = len(_lock(step.environment).artifacts)
    yield Call("say", _("Files fixed when this script was written: {count}").format(count=count))


def _download(step: Download, job: Job) -> Lines:
    for artifact in _lock(step.environment).artifacts:
        yield fetch(f"{step.environment.name}.{artifact.kind}", artifact, job)


def _create(step: CreateEnvironment, _job: Job) -> Lines:
    environment = step.environment
    receipt = WORK / f"{environment.name}.json"
    yield Call("save", receipt, text=files.document_text(environment.receipt()))
    yield Call("create", _prefix(environment), f"{environment.name}.{step.kind}", receipt)


def _install(step: InstallWheels, _job: Job) -> Lines:
    if _lock(step.environment).of_kind(step.kind):  # conda may have supplied them all
        listing = f"{step.environment.name}.{step.kind}"
        yield Call("install_wheels", _prefix(step.environment), listing)


def _unpack(step: UnpackArchives, job: Job) -> Lines:
    environment = step.environment
    vendor = places.inside(environment.vendor, job.home)
    yield Call("unpack", _prefix(environment), f"{environment.name}.{step.kind}", vendor)


def _configure(step: Configure, job: Job) -> Lines:
    environment, setup, home = step.environment, step.setup(), job.home
    prefix = _prefix(environment)
    for path, text in setup.texts.items():
        marked = places.template(path, text, home, environment.windows)
        yield Call("configure", prefix, places.inside(path, home), text=marked)
    for link, target in setup.links.items():
        yield Call("assist", prefix, "link", places.inside(link, home), places.inside(target, home))
    # These two set-ups look at the installed files, which exist only where the script runs.
    if environment.name == "tensorflow" and step.build.cuda and not environment.windows:
        site = places.inside(environment.site_packages, home)
        yield Call("assist", prefix, "link-all", site / "tensorflow", site, "nvidia/*/lib/*.so*")
        if step.build.conda:
            names = tensorflow.CONDA_LIBRARIES
            yield Call("assist", prefix, "link-all", site / "tensorflow", prefix / "lib", *names)
    if environment.name == "toolkit" and not environment.windows:
        yield Call("assist", prefix, "escape-specs", prefix)


def _add_cuda_package(step: AddCudaPackage, job: Job) -> Lines:
    home, server = job.home, job.journal.network.nearest("julia-packages")
    for path, text in step.seeds().items():
        seed = places.inside(path, home)
        yield Unless([Call("exists", seed)], Call("save", seed, text=text))
    for path, text in step.texts().items():
        yield Call("save", places.inside(path, home), text=text)
    variables = step.variables(server and places.public(server))
    words = [f"{name}={value}" for name, value in variables.items() if value] + step.commands()[0]
    stamp = _prefix(step.environment) / f"{RECEIPT}.julia-{step.stamp.replace(' ', '-')}"
    manifest = places.inside(step.project / "Manifest.toml", home)
    yield Unless(
        [Call("exists", stamp), Call("exists", manifest)],
        Call("run_in", WORK, *(places.word(each, home) for each in words)),
        Call("mark", stamp),
    )


def _kernel(step: RegisterKernel, job: Job) -> Lines:
    environment, draft = step.environment, WORK / step.path.name
    prefix = _prefix(environment)
    text = places.template(draft, step.text, job.home, environment.windows)
    yield Call("configure", prefix, draft, text=text)
    yield Call("assist", prefix, "add-kernel", prefix, draft, step.path.parent.name)


def _variables(step: SetVariables, job: Job) -> Lines:
    environment, draft, setup = job.environments[step.owner], WORK / "variables.sh", step.setup
    if environment.windows:
        request = _(
            "Open “Edit environment variables for your account”. Set these, and put the folders "
            "for PATH first in its list:"
        )
        settings = [f"{name}={value}" for name, value in setup.values.items()]
        settings += [f"{name}: {x}" for name, folders in setup.paths.items() for x in folders]
        yield by_hand(step, request, *(places.word(each, job.home) for each in settings))
        return
    prefix, block = _prefix(environment), with_block(b"", activation.shell(setup).encode()).decode()
    record = PurePosixPath("state/variables.json")  # by which "uninstall" takes the block out
    yield Call("configure", prefix, draft, text=places.template(draft, block, job.home, False))
    yield Call("assist", prefix, "add-to-profile", draft, record, step.owner)


def _check_gpu(_step: CheckGpu, job: Job) -> Lines:
    yield Comment(_("This only asks the driver. “gpu-wizard verify” runs the card’s full test."))
    if job.journal.machine.os == "macos":
        yield Call("run", "system_profiler", "SPDisplaysDataType")
    else:
        yield Call("run", "nvidia-smi", "-L")


def _probe(step: Probe, job: Job) -> Lines:
    ((python, program, *arguments),) = step.commands()
    needed = ["probes/probe.py", f"probes/prove_{step.framework}.py"]
    needed += ["kernels/toolkit_check.cu"] * (step.framework == "toolkit")
    for name in needed:
        yield Call("save", WORK / name, text=_resource(name))
    copy = WORK / "probes" / Path(program).name
    yield Call("run", places.inside(Path(python), job.home), copy, *arguments)


def _lock(environment: Environment) -> Lock:
    lock = environment.lock()
    assert lock
    return lock


def _prefix(environment: Environment) -> PurePosixPath:
    return places.inside(environment.prefix, environment.home)


def _resource(name: str) -> str:
    return resource(*name.split("/")).read_text("utf-8")


RENDERERS: Renderers = {
    Resolve: _resolve,
    Download: _download,
    CreateEnvironment: _create,
    InstallWheels: _install,
    UnpackArchives: _unpack,
    Configure: _configure,
    AddCudaPackage: _add_cuda_package,
    RegisterKernel: _kernel,
    SetVariables: _variables,
    CheckGpu: _check_gpu,
    Probe: _probe,
}
