"""A controller in words, and as a picture."""

from typing import TYPE_CHECKING

from wakeline.runtime.spec import ControllerSpec

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def explanation(spec: ControllerSpec, evidence: bool = False) -> str:
    asked = [line for step in spec.steps for line in step.chosen.evidence()] if evidence else []
    paragraphs = [f"Warning: {warning}" for warning in spec.warnings], spec.sentences(), spec.grounds(), asked
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def controller_figure(spec: ControllerSpec) -> "Figure":
    """Draw a route's lanes on a chart, and any other controller as boxes and arrows."""
    from wakeline.report.diagram import draw_graph
    from wakeline.report.lanes import draw_lanes

    routes = [step.route for step in spec.steps if step.route]
    return draw_lanes(routes, spec.name) if routes else draw_graph(spec.graph())
