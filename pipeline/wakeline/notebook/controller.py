"""A controller that explains, draws and saves itself."""

from typing import TYPE_CHECKING, Any

from wakeline.files import PathLike
from wakeline.notebook.display import card, counted
from wakeline.notebook.inputs import Inputs
from wakeline.report.explanation import controller_figure, explanation
from wakeline.runtime import controller as runtime
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import read_controller, write_controller

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def load(path: PathLike, **options: Any) -> "Controller":
    """Read a controller file. The options are those of `wakeline.runtime.load`."""
    return Controller(read_controller(path), Inputs().plus(path), **options)


class Controller(runtime.Controller):
    """A learned or loaded controller, which can also `step`. `spec` is the content of its file."""

    def __init__(self, spec: ControllerSpec, inputs: Inputs | None = None, **options: Any) -> None:
        super().__init__(spec, **options)
        self.inputs = inputs or Inputs()

    @property
    def name(self) -> str:
        """The name in its file."""
        return self.spec.name or "controller"

    def explain(self, *, evidence: bool = False) -> str:
        """Return what it does, in plain sentences. With `evidence`, each lane is listed too."""
        return explanation(self.spec, evidence)

    def plot(self) -> "Figure":
        """Draw its steps as boxes and arrows, or its lanes on a chart."""
        from wakeline.report.pictures import displayable

        return displayable(controller_figure(self.spec))

    def save(self, path: PathLike) -> None:
        """Write its JSON file."""
        with self.inputs.kept_from(path):
            write_controller(self.spec, path)

    def __repr__(self) -> str:
        return f"Controller {self.name!r}: {counted(len(self.spec.steps), 'step')}"

    def _repr_html_(self) -> str:
        return card(repr(self), self.explain().splitlines(), rest=".explain()")
