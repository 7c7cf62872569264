from ..plan import Plan


def core_seconds(plan: Plan) -> float:
    return 1.0
