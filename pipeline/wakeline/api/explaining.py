"""A controller in words and as a picture."""

from collections.abc import Mapping

from wakeline.files import PathLike
from wakeline.report.explanation import controller_figure, explanation
from wakeline.runtime.spec import ControllerSpec
from wakeline.runtime.storage import kind_of, read_controller


def explain(
    controller: PathLike | ControllerSpec | Mapping[str, ControllerSpec],
    output: PathLike | None = None,
    *,
    evidence: bool = False,
) -> str:
    """Return the controller, or a control mapping, in plain sentences. With an output, draw it there too.

    A route is drawn as a chart of its lanes. With `evidence`, each lane is listed too.
    """
    if isinstance(controller, Mapping):
        return "\n\n".join(f"{name}:\n{explain(spec, evidence=evidence)}" for name, spec in controller.items())
    if not isinstance(controller, ControllerSpec) and output is None and kind_of(controller) == "controls":
        from wakeline.runtime.flight.mapping import read_mapping

        return "\n".join(read_mapping(controller).sentences())
    spec = controller if isinstance(controller, ControllerSpec) else read_controller(controller)
    if output is not None:
        from wakeline.report.pictures import save_picture

        save_picture(controller_figure(spec), output)
    return explanation(spec, evidence)
