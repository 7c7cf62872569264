"""robustness."""


def robustness() -> None:
    raise NotImplementedError
