"""An old recipe, in the place of the framework that it installs."""

from collections.abc import Iterable

from gpu_wizard.catalog import Framework, PlanInputs, Situation
from gpu_wizard.elevated.nvidia import old_recipes
from gpu_wizard.elevated.nvidia.old_recipes import OldRecipe
from gpu_wizard.engine.step import Step
from gpu_wizard.hardware.nvidia.legacy import places, plan
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.build import Build
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.model.spec import Spec


class OldSetup(Framework):
    importable = False  # its Python is too old for today's extras
    packable = False

    def __init__(self, framework: Framework, build: Build) -> None:
        self.name, self.title, self.summary = framework.name, framework.title, framework.summary
        self.probe_files = framework.probe_files
        self.also_proves = ("torch",) if "linux-64" in build.on else ()

    def recipe(self, build: Build, situation: Situation) -> Recipe:
        raise NotImplementedError("legacy/choose.py makes it, together with the build")

    def is_complete(self, build: Build) -> bool:
        return bool(self._matching(build))

    def activation(self, environment: Environment, build: Build) -> Activation:
        old = self._matching(build)[0]
        root, libraries = places.toolkit(old), places.libraries(old)
        values = {"CUDA_HOME": str(root)}
        folders = [libraries, root / "extras/CUPTI" / libraries.name]
        paths = {"PATH": [root / "bin"], "LD_LIBRARY_PATH": folders}
        if old.system == "macos":
            paths["DYLD_LIBRARY_PATH"] = [places.at(places.MAC_LINKS) / "lib", *folders]
            if application := places.xcode(old):
                values["DEVELOPER_DIR"] = f"{application}/Contents/Developer"
        return Activation(values, paths)

    def shell_variables(self, environment: Environment, build: Build, spec: Spec) -> Activation:
        return self.activation(environment, build)

    def steps(self, environment: Environment, inputs: PlanInputs, after: str) -> Iterable[Step]:
        old = self._matching(inputs.build(environment.name, self.name))[0]
        return plan.Planner(inputs, environment, old, after).steps()

    def _matching(self, build: Build) -> list[OldRecipe]:
        own = (old for old in old_recipes.recipes() if old.framework == self.name)
        return [old for old in own if old.cuda == build.cuda and (old.platform,) == build.on]
