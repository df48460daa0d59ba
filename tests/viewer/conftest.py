from support.nights import hostile, nights, store, visitor  # noqa: F401
