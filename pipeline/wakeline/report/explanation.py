"""A controller in words."""

from wakeline.runtime.spec import ControllerSpec


def explanation(spec: ControllerSpec, evidence: bool = False) -> str:
    asked = [line for step in spec.steps for line in step.chosen.evidence()] if evidence else []
    paragraphs = [f"Warning: {warning}" for warning in spec.warnings], spec.sentences(), spec.notes, asked
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
