"""Where the window can be: on a page of the wizard, or in a place of its own."""

from enum import Enum, IntEnum, auto


class PageId(IntEnum):
    DETECT = 0
    CHOOSE = 1
    DOWNLOAD = 2
    INSTALL = 3
    VERIFY = 4


class Place(Enum):
    ENVIRONMENTS = auto()
    MONITOR = auto()
    TROUBLESHOOT = auto()
    SETTINGS = auto()
