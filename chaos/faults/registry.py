"""This module finds each fault's action: the class in this package that says it `MAKES` it."""

import importlib
import pkgutil
from collections.abc import Iterable

import chaos.faults
from chaos.cluster.needs import Needs
from chaos.faults import traps
from chaos.faults.base import Action
from chaos.faults.process import ProcessAction
from chaos.spec import steps as s
from chaos.spec.target import Target


def _find_actions() -> dict[type[s.Fault], type[Action]]:
    """Returns the actions in the order of their models, on which a hunt's seeded choices depend."""
    names = [each.name for each in pkgutil.iter_modules(chaos.faults.__path__, "chaos.faults.")]
    # The injector is left out, since it imports this module.
    modules = [importlib.import_module(name) for name in names if not name.endswith(".injector")]
    found = {
        thing.MAKES: thing
        for module in modules
        for thing in vars(module).values()
        if isinstance(thing, type) and "MAKES" in vars(thing) and issubclass(thing, Action)
    }
    models = [each for each in vars(s).values() if isinstance(each, type)]
    return {model: found[model] for model in models if model in found}


ACTIONS = _find_actions()


def action_of(step: s.Fault) -> type[Action]:
    return ProcessAction if getattr(step, "process", None) else ACTIONS[type(step)]


def needs_of(steps: Iterable[s.Step], target: Target) -> Needs:
    each = [
        action_of(step).need(step) if isinstance(step, s.Fault) else traps.need_of(step, target)
        for step in steps
        if isinstance(step, s.Fault) or (isinstance(step, s.Wait) and step.holds)
    ]
    proxy = target.proxy == "always" or any(need.proxy for need in each)
    return Needs(each, proxy, services=any(need.services for need in each))
