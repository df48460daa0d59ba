from support.nights import crowded, hostile, nights, planted, store, visitor  # noqa: F401
