"""What the author of a remedy needs."""

from auditor.remedies.base import Proposal, Proposer

__all__ = ["Proposal", "Proposer"]
