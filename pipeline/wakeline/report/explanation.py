"""A controller in words."""

from wakeline.runtime.spec import ControllerSpec


def explanation(spec: ControllerSpec) -> str:
    paragraphs = [f"Warning: {warning}" for warning in spec.warnings], spec.sentences(), spec.notes
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
