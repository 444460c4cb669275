"""Works out the next version, lands it, and tags it once CI has passed."""
