"""Questions and small forms. Each names its actions."""
