import pytest

from review_negotiator.core.sandboxes import reads


@pytest.mark.parametrize("disk_records_reads", [True, False])
def test_only_a_file_that_nothing_opened_is_unread(tmp_path, monkeypatch, disk_records_reads):
    if not disk_records_reads:
        monkeypatch.setattr(reads, "_records_reads", lambda _: False)
    files = read, looked_at, removed = [tmp_path / name for name in "abc"]
    for file in files:
        file.write_text("x")
    with reads.watching(files, tmp_path) as list_unread:
        read.read_text(), looked_at.stat(), removed.unlink()
        assert list_unread() == {looked_at}
