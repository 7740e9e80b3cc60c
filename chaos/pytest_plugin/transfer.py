"""This module brings stored runs back from a remote xdist worker."""

import io
import zipfile
from pathlib import Path

from chaos.report.finish import report_on
from chaos.store.stored import StoredRun


def pack(folders: list[Path]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for folder in folders:
            for file in sorted(folder.rglob("*")):
                archive.write(file, file.relative_to(folder.parent))
    return buffer.getvalue()


def unpack(packed: bytes, results: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        archive.extractall(results)
        names = {Path(name).parts[0] for name in archive.namelist()}
    for name in names:
        # The report is written again, so that its replay command names the local folder.
        report_on(StoredRun(results / name).result())
