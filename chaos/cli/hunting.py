"""This module makes one `hunt` or `sweep`, and tells people and CI systems how it went."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

from chaos.cli.outlets import Outlets
from chaos.cluster.base import ClusterError
from chaos.cluster.choose import choose_runtime
from chaos.history.result import INCONCLUSIVE, Result
from chaos.hunt.hunt import Hunt
from chaos.hunt.log import HuntLog, Settings
from chaos.hunt.preparing import scenario_for
from chaos.report.ci.point_cases import point_cases
from chaos.report.console.hunt_live import HuntView, print_hunt
from chaos.report.finish import report_on
from chaos.report.pages.hunt_page import write_hunt_page
from chaos.report.wording.hunt_results import results_for_ci
from chaos.report.wording.hunt_words import notes, status_of
from chaos.run.interruption import catching_signals
from chaos.search.trial import stand_in
from chaos.spec.problems import BadInput
from chaos.spec.text import one_line
from chaos.spec.units import show_seconds


class _Audience(HuntView):
    def __init__(self, outlets: Outlets, duration: float) -> None:
        super().__init__(outlets.terminal, duration)
        self._outlets = outlets
        self.telling: dict[str, Result] = {}
        """These are the runs that have a finding, by their folder's name."""

    def finished(self, result: Result) -> None:
        if result.findings:
            self.telling[Path(result.path).name] = result
            self._outlets.warn(report_on(result)[1])
        self._outlets.print_json(result)


def hunt_for(name: str, params: dict[str, str], settings: Settings, outlets: Outlets) -> int:
    scenario = scenario_for(name, params, "sweep" if settings.is_sweep else "hunt")
    _require_writable(settings.output)
    runtime, why = choose_runtime(scenario, settings.runtime)
    for warning in [*map(str, scenario.warnings), why]:
        outlets.warn(warning)
    title, terminal = scenario.experiment.name, outlets.terminal
    about = f"seed {settings.seed}, on {scenario.target.name} ({runtime})"
    with catching_signals() as caught, redirect_stdout(sys.stderr), outlets.as_text_on_github():
        with _Audience(outlets, settings.duration) as audience:
            book = HuntLog(scenario, settings._replace(runtime=runtime), audience)
            try:
                hunt = Hunt(scenario, book, caught)
            except ClusterError as error:
                outlets.warn(why := f"the {runtime} runtime cannot work: {error}")
                outlets.tell_ci([(None, stand_in(title, why, INCONCLUSIVE))])
                return INCONCLUSIVE
            lasts = f", for {'at most ' * settings.is_sweep}{show_seconds(settings.duration)}"
            terminal.say((one_line(title), "bold"), (f"  {about}{lasts}", "dim"))
            hunt.run()
        try:
            write_hunt_page(book.folder, record := book.record)
        except OSError as error:
            outlets.warn(f"warning: no report was written: {error}")
        print_hunt(terminal, record, book.folder)
    status = 128 + caught.number if caught.number else status_of(record)
    outlets.tell_ci(
        results_for_ci(record, audience.telling, status), notes(record), point_cases(record)
    )
    return status


def _require_writable(folder: Path) -> None:
    """Tries the folder now, and not at the first finding. It is made only then."""
    nearest = next(
        each for each in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(each)
    )
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise BadInput.saying(f"cannot write in {folder}: {nearest} is not a folder of yours")
