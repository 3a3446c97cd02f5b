"""Quantities as people read them."""

from gpu_wizard.base.i18n import _


def size(size_bytes: float) -> str:
    if size_bytes >= 1e9:
        return f"{size_bytes / 1e9:.1f} GB"
    if size_bytes >= 1e7:
        return f"{size_bytes / 1e6:.0f} MB"
    if size_bytes >= 1e6:
        return f"{size_bytes / 1e6:.1f} MB"
    return f"{size_bytes / 1e3:.0f} kB"


def memory(size_bytes: float) -> str:
    """Memory is sold in powers of two: an "8 GB" card holds 8 GiB."""
    if size_bytes < 2**27:
        return f"{size_bytes / 2**20:.0f} MB"
    return f"{round(size_bytes / 2**30, 1):g} GB"


def duration(seconds: float) -> str:
    if seconds < 60:
        return _("{seconds} s").format(seconds=max(1, round(seconds)))
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours:
        return _("{hours} h {minutes} min").format(hours=hours, minutes=minutes)
    return _("{minutes} min").format(minutes=minutes)


def clock(seconds: float) -> str:
    """A time that ticks, such as 3:07."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}"


def figure(value: float) -> str:
    """Three digits, or the whole number."""
    if value < 10:
        return f"{value:.2f}"
    if value < 100:
        return f"{value:.1f}"
    return f"{value:,.0f}"
