"""The long jobs, and a sentence on how each went."""

from collections.abc import Sequence

from photolore.web.jobs import Job
from photolore.web.site import Site


def start_indexing(
    site: Site, *folders: str, scans: bool | None = None, exclude: Sequence[str] | None = None
) -> Job:
    """With no folder, refresh all that the library knows."""

    def work() -> str:
        report = site.library.index(*folders, scans=scans, exclude=exclude)
        site.library.warm()
        counts = {
            "unchanged": report.unchanged + report.recognised,
            "missing": report.missing,
            "skipped": len(report.skipped),
        }
        others = "".join(f", {number:,} {what}" for what, number in counts.items() if number)
        offline = "".join(f" {folder} is offline." for folder in report.offline)
        return f"Files: {report.encoded:,} new{others}.{offline}"

    return site.jobs.start("Loading models", work)


def start_warming(site: Site) -> Job:
    return site.jobs.start("Loading models", site.library.warm)


def start_learning(site: Site) -> Job:
    def work() -> str:
        learned = site.library.learn()
        lines = [f"{fit.about.capitalize()}: {fit.reason}." for fit in learned.whereabouts]
        lines += [f"Labels: {learned.labels}"] if learned.labels else []
        return (
            " ".join(lines) or "Nothing to learn from: no photo has a known place, date or label."
        )

    return site.jobs.start("Learning", work)


def start_pruning(site: Site) -> Job:
    return site.jobs.start(
        "Dropping missing files", lambda: f"Missing files dropped: {site.library.prune().files:,}."
    )
