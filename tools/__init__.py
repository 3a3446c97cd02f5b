"""The maintainers' tools. Each runs from the checkout: python -m tools.NAME"""
