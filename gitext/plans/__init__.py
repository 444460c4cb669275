"""Plans and roadmaps: one document model, stored with its history under `refs/repo/plans/`."""
