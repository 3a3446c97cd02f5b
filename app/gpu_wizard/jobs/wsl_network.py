"""Gives the wizard inside WSL our sources and proxy, as variables: they may hold passwords."""

import ipaddress
import os
from urllib.parse import urlsplit

from gpu_wizard.base import _, process
from gpu_wizard.engine.context import Context
from gpu_wizard.jobs import wsl_ubuntu


def variables(context: Context) -> process.Variables:
    """For wsl.exe, which passes on those that WSLENV names."""
    network = context.network
    mirrors = [f"{source}={url}" for source, urls in network.mirrors.items() for url in urls]
    wanted = {
        "GPU_WIZARD_MIRRORS": " ".join(filter(None, (network.region, *mirrors))),
        "GPU_WIZARD_SOURCES": " ".join(map("=".join, network.origins.items())),
        **_proxies(context),
    }
    passed = {name: value for name, value in wanted.items() if value}
    listed = [os.environ.get("WSLENV", ""), *(f"{name}/u" for name in passed)]
    # Windows keeps one spelling of a name, and WSL looks for the exact one.
    other_spellings = dict.fromkeys(map(str.upper, passed))
    return {**other_spellings, **passed, "WSLENV": ":".join(filter(None, listed))}


def _proxies(context: Context) -> dict[str, str]:
    """In lower case, which outranks the upper case that WSL may set from Windows' own proxy."""
    ours = context.network.variables()
    proxies = {name: url for name, url in ours.items() if name in ("http_proxy", "https_proxy")}
    if any(map(_is_on_this_computer, proxies.values())) and not _shares_localhost(context):
        message = _(
            "WSL cannot reach a proxy on localhost, so it will download without one. If that "
            "fails, use a mirror, or set the networking mode to Mirrored in WSL Settings."
        )
        context.notify(message)
        return {}
    if proxies:
        proxies["no_proxy"] = ours.get("NO_PROXY", "")
    return proxies


def _is_on_this_computer(proxy: str) -> bool:
    host = urlsplit(proxy if "://" in proxy else f"//{proxy}").hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _shares_localhost(context: Context) -> bool:
    """In the usual NAT mode, WSL has a localhost of its own."""
    argv = [*wsl_ubuntu.INSIDE, "--exec", "wslinfo", "--networking-mode"]
    return wsl_ubuntu.run(argv, context, timeout_s=300).stdout.strip() == "mirrored"
