"""Every report uses these words for faults, doubts and times."""

import shlex

from chaos.checks.tallies.coverage import fault_label
from chaos.history.events import FaultBegan
from chaos.history.points import HOLD
from chaos.history.result import Doubt, FaultResult, Result
from chaos.spec.text import printable
from chaos.spec.units import parse_seconds


def clock(seconds: float) -> str:
    """Words a moment of a run, as the timeline's axis names it."""
    minutes, hundredths = divmod(round(max(seconds, 0) * 100), 6000)
    if not minutes:
        return f"{hundredths / 100:.2f}s"
    head = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{head}:{hundredths / 100:05.2f}"


def span_of(seconds: float) -> str:
    """Words a length of time, as precise as a reader needs."""
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes < 60 else f"{minutes // 60}h {minutes % 60:02}m"


def replay_command(result: Result) -> str:
    """A finding at speed is best confirmed in true time."""
    speed = " --speed 1" * (result.speed > 1)
    return printable(f"schedchaos replay {shlex.quote(result.path)}{speed}")


def with_roles(nodes: list[str], roles: dict[str, str]) -> str:
    return ", ".join(
        f"{node} ({role})" if (role := roles.get(node)) in ("leader", "follower") else node
        for node in nodes
    )


def what_and_whom(fault: FaultResult | FaultBegan) -> str:
    label = fault_label(fault.kind, fault.step)
    if fault.kind == HOLD:
        label += "".join(f" of the {side} {name}" for side, name in fault.step[HOLD].items())
    text = f"{label} on " if label != fault.kind or label == "do" else f"{label} "
    text += with_roles(fault.nodes, fault.roles)
    return f"{text} by {offset}" if (offset := _setting(fault, "offset")) else text


def name_fault(fault: FaultResult) -> str:
    text = what_and_whom(fault)
    if (far := fault.others + fault.services) and fault.kind != "do":
        way = {"out": "outbound ", "in": "inbound "}.get(_setting(fault, "direction"), "")
        text += f" {way}from {', '.join(far)}"
    return text


def _setting(fault: FaultResult | FaultBegan, key: str) -> str:
    body = fault.step.get(fault.kind) if isinstance(fault.step, dict) else None
    return str(body.get(key, "")) if isinstance(body, dict) else ""


def asked_length(fault: FaultResult) -> float | None:
    """Returns the fault's `for`, if it has one."""
    return parse_seconds(length) if (length := _setting(fault, "for")) else None


def describe_fault(fault: FaultResult) -> str:
    text = name_fault(fault)
    if fault.until is not None and fault.until - fault.at >= 0.1:
        text += f" for {fault.until - fault.at:.1f}s"
    if fault.idle:
        return f"{text}, idle: no traffic met it"
    return text if fault.effective else f"{text}, not shown to have taken effect"


def ended_at(fault: FaultResult, otherwise: float) -> float:
    """An operation that stops no node has no end on record, as it is over at once."""
    if fault.until is not None:
        return fault.until
    return fault.at if fault.kind == "do" and not fault.others else otherwise


def ending_of(fault: FaultResult, by: float) -> list[tuple[float, str, str]]:
    """Returns a row for the fault's end, if it lasted and was over by then."""
    if fault.until is None or not fault.at + 0.1 <= fault.until <= by:
        return []
    return [(fault.until, "fault", f"end of {name_fault(fault)}")]


def doubts_of(result: Result) -> list[Doubt]:
    details = {doubt.message: doubt for doubt in result.doubt_details}
    return [details.get(message) or Doubt("other", message) for message in result.doubts]


def describe_doubt(doubt: Doubt) -> str:
    """Words a doubt with its time, and whatever else of its place the message leaves out."""
    named = {"on": doubt.node, "for": doubt.job, "in the step": doubt.step}
    place = [f"at {clock(doubt.at)}"] if doubt.at else []
    place += [
        f"{word} {name}" for word, name in named.items() if name and name not in doubt.message
    ]
    first, *quoted = doubt.message.split("\n")
    return "\n".join([f"{first} ({', '.join(place)})" if place else first, *quoted])


def duration_of(result: Result) -> str:
    """A run at speed has two times: the cluster's, and the true one."""
    if result.speed == 1:
        return span_of(result.seconds)
    return f"{span_of(result.seconds)} at speed {result.speed}, in {span_of(result.true_seconds)}"
