"""A survey in a few lines on the terminal."""

from typing import TYPE_CHECKING

from linepatrol.cli import console

if TYPE_CHECKING:
    from linepatrol.survey import Assessment

_MOST_DEFECTS = 10


def summarise(assessment: Assessment) -> None:
    from linepatrol.reports import words
    from linepatrol.survey import folder

    say, totals, settings = console.out.print, assessment.flight.totals, words.all_settings(assessment)
    picture = "picture" if totals.recordings else "photo"
    by_status = ", ".join(f"{totals.files[status]:,} {status}" for status in ("inspected", "skipped", "failed"))
    say(f"Files:      {totals.files.total():,} in the survey: {by_status}")
    if frames := sum(one.frames for one in totals.recordings.values()):
        say(f"  {words.counted(frames, 'frame')}; strings, conductors and findings count anew in each")
    for reason, number in totals.skipped.most_common():
        say(f"  {number:,} skipped: {reason}")
    for photo in totals.failed:
        say(f"  failed: {photo.path!r}: {photo.reason}", style="red")
    for name, parts, looked_for in (
        ("string", totals.strings, any(one.on_strings for one in settings)),
        ("conductor", totals.conductors, any(one.on_conductors for one in settings)),
    ):
        title = f"{name.capitalize()}s:"
        say(
            f"{title:11} {parts.found:,} found, {parts.assessed:,} assessed"
            if looked_for
            else f"{title:11} not looked at"
        )
        for reason, number in parts.not_assessed.most_common():
            say(f"  {number:,} not assessed: {reason}", style="yellow")
        if (
            name == "string"
            and any(one.on_shells for one in settings)
            and (unseen := parts.found - totals.shells_assessed)
        ):
            say(f"  {unseen:,} too small or unclear to check for chips and burns", style="yellow")
        if looked_for and parts.photos_without:
            say(f"  no {name} found in {words.counted(parts.photos_without, picture)}", style="yellow")
    kinds = dict.fromkeys(kind for one in settings for kind in one.thresholds)
    say(
        f"Findings:   {totals.findings.total():,}"
        + f" in {words.counted(totals.with_findings, picture)}" * bool(totals.findings)
    )
    say("  " + ", ".join(f"{words.kind_in_words(kind)} {totals.findings[kind]:,}" for kind in kinds))
    towers = sum(site.place.kind == "tower" for site in assessment.sites)
    say(f"Towers:     {towers:,}; {words.counted(len(assessment.refly), 'place')} to fly again")
    defects = sorted((defect for defect in assessment.defects if defect.is_open), key=lambda defect: defect.order)
    say(
        f"Defects:    {len(defects):,} open, {sum(one.verdict == 'confirmed' for one in defects):,} of them confirmed",
        style="bold",
    )
    for defect in defects[:_MOST_DEFECTS]:
        say(f"  {defect.id}  {defect.ruling.severity:8}  {defect.place.title}: {words.what(defect)}")
    if len(defects) > _MOST_DEFECTS:
        say(f"  and {len(defects) - _MOST_DEFECTS:,} more")
    for caution in words.cautions(assessment):
        say(caution, style="yellow")
    say(f"Report:     {assessment.survey.folder / folder.PAGE}")
    say(f"  beside it: {folder.PDF}, {folder.WORKBOOK}, CSV files, {folder.GEOJSON}, {folder.KMZ}, {folder.RESULTS}")
