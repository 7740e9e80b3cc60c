"""The action that makes each kind of fault."""

from collections.abc import Iterable

from chaos.cluster.needs import Needs
from chaos.faults.bandwidth import BandwidthAction
from chaos.faults.base import Action
from chaos.faults.disk import DiskFullAction
from chaos.faults.down import KillAction, RestartAction, StopAction
from chaos.faults.latency import LatencyAction
from chaos.faults.operation import DoAction
from chaos.faults.partition import PartitionAction
from chaos.faults.pause import PauseAction
from chaos.faults.signal import SignalAction
from chaos.faults.throttle import ThrottleAction
from chaos.spec import steps as s
from chaos.spec.target import Target

ACTIONS: dict[type[s.Fault], type[Action]] = {
    s.Partition: PartitionAction,
    s.Latency: LatencyAction,
    s.Bandwidth: BandwidthAction,
    s.Kill: KillAction,
    s.Stop: StopAction,
    s.Restart: RestartAction,
    s.Pause: PauseAction,
    s.Signal: SignalAction,
    s.Throttle: ThrottleAction,
    s.DiskFull: DiskFullAction,
    s.Do: DoAction,
}


def needs_of(steps: Iterable[s.Step], target: Target) -> Needs:
    each = [ACTIONS[type(step)].need(step) for step in steps if isinstance(step, s.Fault)]
    proxy = target.proxy == "always" or any(need.proxy for need in each)
    return Needs(each, proxy, services=any(need.services for need in each))
