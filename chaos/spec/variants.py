"""This module makes a scenario for each set of params that an experiment or `--vary` compares."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from chaos.spec.bind import loose_scalar
from chaos.spec.experiment import Experiment
from chaos.spec.problems import BadInput, unknown
from chaos.spec.scenario import Scenario

MOST_VARIANTS = 100
Varied = Mapping[str, Sequence[str]]
"""This type maps each param to the values that `--vary` gives it."""


def parse_varied(options: Sequence[str]) -> dict[str, list[str]]:
    """Parses options of the form KEY=A,B. Raises ValueError for a malformed or repeated one."""
    varied: dict[str, list[str]] = {}
    for option in options:
        name, equals, text = option.partition("=")
        values = list(dict.fromkeys(value.strip() for value in text.split(",")))
        if not equals or len(values) < 2 or name in varied:
            raise ValueError(f"{option!r} is not KEY=A,B with a new KEY and two values or more")
        varied[name] = values
    return varied


def variants_of(experiment: Experiment, varied: Varied) -> dict[str, dict[str, Any]]:
    """Crosses the experiment's variants with every combination of the varied values.

    With neither variants nor varied values, the result is one variant with no name.
    """
    own = experiment.variants or {"": {}}
    if len(own) * math.prod(map(len, varied.values())) > MOST_VARIANTS:
        raise BadInput.saying(f"{experiment.name} would have over {MOST_VARIANTS} variants")
    found = {}
    for (name, params), *values in product(own.items(), *varied.values()):
        chosen = dict(zip(varied, values, strict=True))
        title = ", ".join(filter(None, [name, *(f"{key}={x}" for key, x in chosen.items())]))
        found[title] = params | {key: loose_scalar(str(x)) for key, x in chosen.items()}
    return found


def scenarios_of(scenario: Scenario, varied: Varied, settings: Mapping[str, str]) -> list[Scenario]:
    """Returns a scenario for each variant. `settings`, from `--set`, are applied already."""
    experiment, target = scenario.experiment, scenario.target
    for name in varied.keys() - target.params.keys():
        raise BadInput.saying(unknown(f"param of {target.name}:", name, target.params))
    own = {key for params in experiment.variants.values() for key in params}
    # Otherwise a run could bear a variant's name and yet have other values.
    for name in (varied.keys() & {*own, *settings}) | (own & settings.keys()):
        raise BadInput.saying(
            f"'{name}' is given in more than one of --set, --vary and the variants of "
            f"{experiment.name}"
        )
    return [
        scenario.changed(params=experiment.params | params, variants={name: params} if name else {})
        for name, params in variants_of(experiment, varied).items()
    ]
