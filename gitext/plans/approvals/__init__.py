"""Reviews and approvals of plans, and the gate that holds work to its plan."""
