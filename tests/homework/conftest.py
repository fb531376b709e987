import support.homework  # noqa: F401
