"""An index reads again only the files that changed between two commits."""

from gitext.project.cache import Index


def follow(project, tip):
    """Returns the paths that a freshly opened index reads on its way to `tip`, and those that it then holds."""
    asked = []

    def read(blobs):
        asked.extend(blobs)
        return {path: blob or None for path, blob in blobs.items()}

    index = Index(project.cache, "files")
    index.follow(project.repo, tip, read)
    index.save()
    return sorted(asked), sorted(index.rows)


def test_an_index_reads_only_what_was_added_changed_or_deleted(plain, project):
    first = plain.commit({"changed": "1", "deleted": "2"}).tip()
    second = plain.commit({"added": "3", "changed": "4", "deleted": None}).tip()

    assert follow(project, first) == (["README.md", "changed", "deleted"], ["README.md", "changed", "deleted"])
    assert follow(project, first) == ([], ["README.md", "changed", "deleted"])
    assert follow(project, second) == (["added", "changed", "deleted"], ["README.md", "added", "changed"])
    assert follow(project, None) == ([], [])


def test_an_index_starts_afresh_if_its_commit_is_gone(plain, project):
    project.cache.write_json("indexes", b"files", ("f" * len(plain.tip()), {"stale": "row"}))

    assert follow(project, plain.tip()) == (["README.md"], ["README.md"])
