"""What Linux and macOS answer alike."""

import os
import sys

assert sys.platform != "win32"

import grp
import pwd

_ADMIN_GROUPS = {"sudo", "wheel", "admin"}


def can_elevate() -> bool:
    if os.geteuid() == 0:
        return True
    try:
        user = pwd.getpwuid(os.getuid())
        groups = {grp.getgrgid(gid).gr_name for gid in os.getgrouplist(user.pw_name, user.pw_gid)}
    except KeyError:  # a directory service that does not answer: unknown counts as yes
        return True
    return bool(groups & _ADMIN_GROUPS)
