"""The files of one consensus run, all of them under `.tmp/`."""

import random
import re
import shutil
from datetime import datetime, timedelta
from pathlib import Path

from ..base import limits
from ..base.files import write_atomically, write_error
from ..model.job import ConsensusJob
from ..prompts import guidance
from . import documents
from .brief import FOLDER, Brief

_PLACEHOLDER = re.compile(r"\{\{(FEATURE_NAME|FEATURE_DESCRIPTION|COMBINED_REPORT)\}\}")


def prepare(brief: Brief, cwd: Path, template: str | None, web: bool) -> ConsensusJob:
    """Claim a time stamp, and write what can be written before an agent runs."""
    # Judges favour a position, so reports that we combine ourselves are shuffled.
    order = [] if brief.combined else random.sample(list(documents.ROLES), len(documents.ROLES))
    job = ConsensusJob(
        folder=cwd.absolute() / FOLDER,
        stamp="",
        name=brief.name,
        description=brief.description,
        issue=brief.issue,
        source=brief.combined.path if brief.combined else None,
        debate=brief.needs_debate,
        template=template,
        web=web,
        order=order,
    )
    # First, since it may be refused as too large. A debate fills it again once it has its reports.
    prompt = _fill(job, brief.combined.text) if brief.combined else prompt_for(job, brief.reports)
    try:
        _claim_stamp(job)
    except OSError as error:
        raise write_error(job.folder, error) from None
    if brief.reports:
        write_keeping_earlier(job, job.combined_report_file, documents.combine(job.name, brief.reports))
    write_atomically(job.prompt_file, prompt)
    return job


def prompt_for(job: ConsensusJob, reports: dict[str, str]) -> str:
    combined = documents.combine(job.name, {role: reports[role] for role in job.order}) if reports else ""
    return _fill(job, combined)


def _fill(job: ConsensusJob, combined_report: str) -> str:
    values = {"FEATURE_NAME": job.name, "FEATURE_DESCRIPTION": job.description, "COMBINED_REPORT": combined_report}
    prompt = _PLACEHOLDER.sub(lambda match: values[match[1]], job.template or guidance("consensus"))
    limits.check_text("The prompt, with the reports in it,", prompt, limits.PROMPT_CHARS)
    return prompt


def write_keeping_earlier(job: ConsensusJob, path: Path, text: str) -> None:
    """Write a file, and keep what it held beside it."""
    try:
        if path.exists():
            shutil.copy2(path, path.with_name(f"{path.stem}-before-{job.stamp}.md"))
    except OSError as error:
        raise write_error(path, error) from None
    write_atomically(path, text)


def _claim_stamp(job: ConsensusJob) -> None:
    if not job.folder.is_dir():
        job.folder.mkdir(exist_ok=True)
        (job.folder / ".gitignore").write_text("*\n")
    moment = datetime.now()
    while True:
        job.stamp = moment.strftime("%Y%m%d-%H%M%S")
        try:
            job.prompt_file.touch(exist_ok=False)
            return
        except FileExistsError:  # another run has this second
            moment += timedelta(seconds=1)
