import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="copies need Linux")

MIB = 1 << 20


def spare(tmp_path, cgroup, mount, files):
    from probe.ondemand.headroom import Headroom

    files = {
        "meminfo": f"MemTotal: {64 << 20} kB\nMemAvailable: {32 << 20} kB\n",
        "self/cgroup": cgroup,
        "self/mountinfo": "1 0 8:1 / / rw - ext4 /dev/a rw\n" + mount.format(tmp_path),
        **files,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n" if isinstance(text, int) else text)
    return Headroom(str(tmp_path)).spare() // MIB


def test_without_a_limit_the_machine_counts(tmp_path):
    mount = "2 1 0:2 / {}/g rw - cgroup2 cgroup2 rw\n"
    assert spare(tmp_path, "0::/a\n", mount, {"g/a/memory.max": "max\n"}) == 32768 - 2048


def test_an_ancestors_limit_holds_and_idle_cache_is_free(tmp_path):
    files = {
        "g/pod/box/memory.max": 4096 * MIB,
        "g/pod/box/memory.current": 100 * MIB,
        "g/pod/memory.max": "max\n",
        "g/pod/memory.high": 2048 * MIB,
        "g/pod/memory.current": 1500 * MIB,
        "g/pod/memory.stat": f"active_file 9\ninactive_file {200 * MIB}\n",
    }
    mount = "2 1 0:2 / {}/g rw shared:4 - cgroup2 cgroup2 rw\n"
    assert spare(tmp_path, "0::/pod/box\n", mount, files) == 2048 - 1500 + 200 - 256


def test_version_1_in_a_container_that_sees_only_its_own_group(tmp_path):
    files = {"m/memory.limit_in_bytes": 1024 * MIB, "m/memory.usage_in_bytes": 1000 * MIB}
    mount = "2 1 0:2 /docker/x {0}/c rw - cgroup cgroup rw,cpu\n"
    mount += "3 1 0:3 /docker/x {0}/m rw - cgroup cgroup rw,memory\n"
    assert spare(tmp_path, "4:memory:/docker/x\n1:cpu:/\n", mount, files) == 24 - 256
