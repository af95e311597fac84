from concurrent.futures import ThreadPoolExecutor

import pytest

from geese_swarm.core.errors import UserError
from geese_swarm.safety.key import fleet_key


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    return tmp_path / "geese_swarm" / "fleet.key"


def test_all_who_start_at_once_get_one_key_that_only_its_owner_can_read(path):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: fleet_key(), range(8)))) == 1
    assert [(file, file.stat().st_mode & 0o777) for file in path.parent.iterdir()] == [
        (path, 0o600)
    ]


def test_a_copy_by_way_of_windows_is_the_same_key_and_is_made_private(path):
    key = fleet_key()
    path.write_bytes(b"\xef\xbb\xbf " + key.upper() + b"\r\n\r\n")
    path.chmod(0o755)
    assert (fleet_key(), path.stat().st_mode & 0o777) == (key, 0o600)


@pytest.mark.parametrize("length", [0, 63])
def test_a_key_that_is_cut_short_is_refused_and_not_shown(path, length):
    key = fleet_key()
    path.write_bytes(key[:length])
    with pytest.raises(UserError, match="is not a fleet's key") as refusal:
        fleet_key()
    assert key[:16].decode() not in str(refusal.value)
