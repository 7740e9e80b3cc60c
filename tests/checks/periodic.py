"""A periodic job, `p`, for stories. It is due every 3 s."""

from tests.checks.story import OBSERVE, at, submit

_CALL = {"exec": ["true"]}
PERIODIC = {
    "kinds": {"periodic": {"every": 3, "submit": _CALL, "cancel": _CALL}},
    "observe": OBSERVE | {"jobs": _CALL | {"fields": {"tick": "tick", "name": "name"}}},
}
BEGINS = at(1, submit("p", kind="periodic", runtime=0))


def tick(due, state="succeeded", nodes=("controller",)):
    def happen(world):
        for node in nodes:
            row = {"state": state, "name": world.tokens["p"], "tick": float(due)}
            world.views.setdefault(node, {})[f"t{due}"] = row

    return happen
