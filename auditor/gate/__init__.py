"""What blocks a release: the decision, waivers, imposed policies and baselines."""

from auditor.gate.decision import Decision, blocks, decide
from auditor.gate.waivers import waived

__all__ = ["Decision", "blocks", "decide", "waived"]
