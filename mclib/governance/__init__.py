"""Chapter 6: deciding whether a policy may be deployed, keeping a record of it, and watching what follows."""

from mclib.governance.audit import AuditLog
from mclib.governance.decision import Decision, gate
from mclib.governance.exploration import Exploration, limited_exploration
from mclib.governance.findings import Finding
from mclib.governance.improvement import Improvement, improve
from mclib.governance.monitor import Monitor, read_results
from mclib.governance.pages import improvement_page, policy_card
from mclib.governance.record import Verification, verify
from mclib.governance.requirements import Requirements
from mclib.governance.reuse import ReusedEpisodesError
from mclib.governance.subgroups import Subgroups, by_group

__all__ = [
    "AuditLog",
    "Decision",
    "Exploration",
    "Finding",
    "Improvement",
    "Monitor",
    "Requirements",
    "ReusedEpisodesError",
    "Subgroups",
    "Verification",
    "by_group",
    "gate",
    "improve",
    "improvement_page",
    "limited_exploration",
    "policy_card",
    "read_results",
    "verify",
]
