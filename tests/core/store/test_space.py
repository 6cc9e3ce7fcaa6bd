"""Deleting a session on a real, small file system that is full."""

import json
import os
import subprocess

import pytest

from tests.support import manual

DISK_MEGABYTES = 32
# In a mount namespace of its own, this moves the state folder to a small disk, fills that up, and deletes a session.
ON_A_FULL_DISK = f"""
set -e
mount -t tmpfs -o size={DISK_MEGABYTES}m none "$DISK"
cp -a "$NEGOTIATOR_HOME/." "$DISK"
export NEGOTIATOR_HOME="$DISK"
head -c "$LEFT_FREE" /dev/zero > "$DISK/kept-free"
cat /dev/zero > "$DISK/filler" || rm "$DISK/kept-free"
negotiator delete "$SESSION" >&2
stat -f -c %a*%S "$DISK"
negotiator list --json
"""


@pytest.mark.parametrize("left_free", [0, 300_000])
def test_delete_frees_space_on_a_full_disk(world, left_free):
    kept = manual.agreed()
    world.write("noise.bin", os.urandom(3 * 2**20))
    for number in range(300):
        world.write(f"many/{number}.txt", os.urandom(1000).hex())
    large = manual.start()
    (disk := world.folder / "disk").mkdir()
    variables = {"DISK": str(disk), "LEFT_FREE": str(left_free), "SESSION": large}
    variables["PATH"] = f"{world.bin}{os.pathsep}{os.defpath}"

    command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", ON_A_FULL_DISK]
    done = subprocess.run(command, cwd=world.repo, env=world.env | variables, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    free, _, listing = done.stdout.partition("\n")
    blocks, block_size = map(int, free.split("*"))
    assert blocks * block_size > 3 * 2**20
    assert [session["session_id"] for session in json.loads(listing)] == [kept]
