"""Runs a command where the kernel starts s390x programs under QEMU: QEMU COMMAND...

The registration is private to the command's own user namespace, which needs Linux 6.7.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

# A 64-bit, big-endian ELF program or library for machine 22.
MAGIC = bytes.fromhex("7f454c46 020201 00 0000000000000000 0002 0016")
MASK = bytes.fromhex("ffffffff ffffff 00 ffffffffffffffff fffe ffff")
INSIDE = """
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
printf %s "$0" >/proc/sys/fs/binfmt_misc/register
exec "$@"
"""


def main(qemu: str, *command: str) -> int:
    magic, mask = ("".join(f"\\x{byte:02x}" for byte in each) for each in (MAGIC, MASK))
    rule = f":s390x:M::{magic}:{mask}:{qemu}:F"
    # Only a process outside the namespace can give it all the users, so the inside stops for that.
    unshare = "unshare", "--user", "--mount", "sh", "-c", 'kill -STOP $$; exec "$@"', "sh"
    with subprocess.Popen([*unshare, "sh", "-ec", INSIDE, rule, *command]) as inside:
        os.waitpid(inside.pid, os.WUNTRACED)
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{inside.pid}/{name}").write_text("0 0 65536")
        inside.send_signal(signal.SIGCONT)
    return inside.returncode


sys.exit(main(*sys.argv[1:]))
