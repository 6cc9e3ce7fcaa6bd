"""Many files are merged in one run of git."""

from review_negotiator.core.git.location import locate
from review_negotiator.core.git.merging import Merge, merge_blobs
from review_negotiator.core.git.repository import open_repository


def test_each_merge_of_a_batch_has_its_own_exact_result(world):
    world.git("config", "apply.whitespace", "fix")
    world.write(".git/info/attributes", "* merge=union\n")
    cases = {
        (b"ours\n", b"base\n", b"theirs\n"): None,
        (b"ours\na\nb\n", b"a\nb\n", b"a\nb\ntheirs \r\nend"): b"ours\na\nb\ntheirs \r\nend",
        (b"ours\na\n\0\nb\n", b"a\n\0\nb\n", b"a\n\0\nb\ntheirs\n"): None,
        (b"ours\na\nb\n", b"a\nb\n", b"a\nb\n"): b"ours\na\nb\n",
    }
    with open_repository(locate(world.repo)) as repo:
        merged = merge_blobs(repo, [Merge(*map(repo.write_blob, sides)) for sides in cases])
        assert [id and repo.run("cat-file", "blob", id) for id in merged] == list(cases.values())
