"""Takes the passwords out of any addresses in a text, before it is shown or saved."""

import re

_LOGIN = re.compile(r"(?<=://)[^/\s]+@")
_CHANNEL_TOKEN = re.compile(r"(://[^/\s]+)/t/[^/\s]+(?=/)")  # conda's form of a password


def without_passwords(text: str) -> str:
    if "://" not in text:
        return text
    return _CHANNEL_TOKEN.sub(r"\1", _LOGIN.sub("", text))
