import pytest

from pyrepro_opt.ir import disk_cache as cache


def test_cache_computes_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache.cached("key", lambda: [1]) == [1]
    assert cache.cached("key", lambda: [2]) == [1]
    assert cache.cached("other", lambda: [3]) == [3]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-1], bytes.swapcase])
def test_damaged_cache_is_rebuilt(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cache.cached("key", lambda: "old")
    (entry,) = (path for path in tmp_path.rglob("*") if path.is_file())
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.cached("key", lambda: "new") == "new"


def test_works_where_no_cache_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert cache.cached("key", lambda: 5) == 5
