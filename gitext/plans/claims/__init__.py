"""Claims: who is working on which plan, as leases that all clones agree on."""
