"""Times each command beside its floor, on a small repository and on large ones: `make bench-scale`."""
