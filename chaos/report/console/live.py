"""A live run has a line for each notable event, above a status that a terminal keeps fresh."""

from collections import Counter

from rich.console import Group
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from chaos.checks.tallies.coverage import fault_label
from chaos.history import events as e
from chaos.history.result import Finding
from chaos.history.state import State
from chaos.plan.timeline import Plan
from chaos.report.console.terminal import StatusView, Terminal, styled
from chaos.report.wording.words import span_of, what_and_whom, with_roles
from chaos.spec.steps import Parallel
from chaos.spec.text import plural


class LiveView(StatusView):
    def __init__(self, terminal: Terminal, plan: Plan) -> None:
        super().__init__(terminal)
        self._plan = plan
        self._phase = self._resumes = "starting the cluster"
        self._faults: dict[int, str] = {}
        self._lasting: set[int] = set()
        self._steps = sum(not isinstance(step, Parallel) for step in plan.every_step())
        self._done = self._findings = self._waived = 0
        self._ready_at: float | None = None

    def tell(self, news: e.Event | Finding) -> None:
        if isinstance(news, Finding) and news.waived:
            self._waived += 1
            self.say(news.at, f"found {news.check}, which is waived: {news.summary}", "yellow")
        elif isinstance(news, Finding):
            self._findings += 1
            self.say(news.at, f"found {news.check}: {news.summary}", "bold red")
        elif said := self._words(news):
            self.say(news.t, *said)

    def progress(self, at: float, text: str) -> None:
        self.say(at, text, "dim")

    def _words(self, event: e.Event) -> tuple[str, str] | None:
        match event:
            case e.Ready():
                self._ready_at = self._ready_at or event.t
                self._phase = self._resumes = "running the steps"
                return "the cluster is ready", "green"
            case e.StepBegan():
                self._done += 1
                aiming = self._resumes.startswith("round") or event.text == "settle"
                return None if aiming else (event.text, "")
            case e.RoundBegan():
                self._phase = self._resumes = f"round {event.number}"
                return self._phase, "bold"
            case e.SettleBegan():
                self._phase = "settling"
                return "settle", ""
            case e.StillWaiting():
                reasons = "; ".join(event.reasons)
                return f"still waiting, for {span_of(event.seconds_left)} more: {reasons}", "dim"
            case e.LingerBegan():
                self._phase = "lingering"
                return f"linger: watching for {event.seconds:g}s more", ""
            case e.FaultProven() if event.idle:
                return f"idle: no traffic met {self._faults[event.id]}", "dim"
            case e.SettleEnded():
                self._phase = self._resumes
            case e.FaultBegan():
                self._done += 1
                self._faults[event.id] = _fault(event)
                if event.kind != "do" or event.effect == "changed":
                    self._lasting.add(event.id)
                return self._faults[event.id], "yellow"
            case e.ServiceExited():
                return f"the service {event.name} exited with status {event.status}", "yellow"
            case e.ServiceStarted():
                return f"the service {event.name} is back", "cyan"
            case e.FaultEnded() if event.undone and event.id in self._lasting:
                return f"end of {self._faults[event.id]}", "cyan"
            case e.FaultSkipped():
                return f"skipped: {event.why}", "dim"
            case e.NodeDown():
                return f"{event.node} exited with status {event.status}", "dim"
            case e.Rebuilt():
                self._phase = "rebuilding the cluster"
                return "rebuilding the cluster, since it did not recover", "bold"
            case e.Doubted():
                return f"doubt: {event.message}", "magenta"
        return None

    def status(self, state: State, now: float) -> Group | None:
        """Call this while the state holds still, and `draw` after."""
        if not self._live.is_started:
            return None
        jobs = Counter(job.state for job in state.jobs.ours.values() if not state.is_over(job))
        del jobs["absent"]
        jobs += state.finished
        faults = [self._faults.get(number, "") for number in state.calm.faults]
        top = Table.grid(padding=(0, 2))
        top.add_row(styled((self._phase, "bold")), self._bar(now), Text(f"{now:.0f}s"))
        rows = {
            "leader": state.leader or ("none" if state.target.candidates else ""),
            "faults": "; ".join(faults) or "none",
            "jobs": ", ".join(f"{count:,} {name}" for name, count in jobs.items()) or "none",
            "found": plural(self._findings, "finding") if self._findings else "",
            "waived": plural(self._waived, "finding") if self._waived else "",
        }
        lines = [styled((f"{key:8}", "dim"), value) for key, value in rows.items() if value]
        return Group(Text(), top, *lines)

    def _bar(self, now: float) -> ProgressBar:
        if self._ready_at is None:
            return ProgressBar(total=None, width=30, animation_time=now)
        if self._plan.duration:
            return ProgressBar(
                self._plan.duration * self._plan.speed, now - self._ready_at, width=30
            )
        return ProgressBar(self._steps + 1, self._done, width=30)


def _fault(event: e.FaultBegan) -> str:
    nodes = with_roles(event.nodes, event.roles)
    if event.kind == "do":
        return f"{fault_label(event.kind, event.step)} on {', '.join(event.others) or nodes}"
    far = ", ".join(event.others + event.services)
    return what_and_whom(event) + (f" from {far}" if far else "")
