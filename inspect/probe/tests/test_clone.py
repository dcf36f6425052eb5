import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="copies need Linux")


@pytest.mark.parametrize("home", ["real", "link"])
@pytest.mark.parametrize("way", ["real", "link"])
def test_the_home_directory_is_unreadable_by_any_name(tmp_path, monkeypatch, home, way):
    from probe.ondemand.clone import readable_paths

    (tmp_path / "real/project").mkdir(parents=True)
    (tmp_path / "link").symlink_to("real")
    monkeypatch.setenv("HOME", str(tmp_path / home))
    assert set(readable_paths(str(tmp_path / way))) == set(readable_paths("/"))
    assert str(tmp_path / "real/project") in readable_paths(str(tmp_path / way / "project"))
