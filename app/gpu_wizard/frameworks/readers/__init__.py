"""Where each framework keeps the facts about a release, in its wheels on PyPI."""
