"""`ensemble mirror`."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Iterator, Mapping

from ensemble.cli.call import EXIT_REFUSED, Call, remark
from ensemble.cli.spec import JSON, actor, argument, command, flag, option
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json
from ensemble.core.names import Name, check_name
from ensemble.core.text import make_line, shorten
from ensemble.mirror.counts import Totals, report_counts
from ensemble.mirror.message_lines import parse_message, read_batches
from ensemble.mirror.recording import Mirror
from ensemble.mirror.rules.team import DEFAULT_LEAD, DROP, MIRROR, Decision, Judged, Team
from ensemble.mirror.weights import load_model
from ensemble.runtimes.claude import TRAITS
from ensemble.sessions.identity import identify_caller

_USAGE = "Run one of: ensemble mirror FILE; ensemble mirror --stdin; ensemble mirror --stats"
_BAD_LINE = Decision(DROP, "invalid", "input:bad-line")
_EXCERPT_CHARS = 60
# A batch keeps many objects alive, which frequent collections would only look over in vain.
_GC_OBJECTS = 100_000


@command(
    argument("file", "[FILE]", 'Lines of JSON, each with "from", "to" and "text".'),
    flag("stdin", "--stdin", "Read the lines from stdin, as they arrive."),
    option("lead", "--lead", "NAME", "What the lines call the team's lead.", DEFAULT_LEAD),
    actor("The lead's name on the ledger."),
    flag("dry_run", "--dry-run", "Write nothing, and show each decision."),
    flag("stats", "--stats", "Show how much has been mirrored and dropped, and by which rule."),
    JSON,
)
def mirror_command(
    call: Call,
    file: str | None,
    stdin: bool,
    lead: str,
    agent: str | None,
    dry_run: bool,
    stats: bool,
) -> int:
    """Record a team's milestones and drop its chatter. It exits 1 if a line was bad."""
    if [file is not None, stdin, stats].count(True) != 1:
        raise EnsembleError("bad_source", "Give one of a file, --stdin and --stats.", hint=_USAGE)
    if stats:
        report = report_counts(call.project.folder)
        call.report(report, _format_counts(report))
        return 0
    if not lead.strip():
        raise EnsembleError("bad_name", "--lead is empty.", hint=f"Try: --lead {DEFAULT_LEAD}")
    stream = _Stream(call, _open_mirror(call, lead, agent, dry_run), lead, dry_run)
    gc.set_threshold(_GC_OBJECTS)
    for lines in read_batches("-" if file is None else file):
        stream.take(lines)
    return stream.finish()


def _open_mirror(call: Call, lead: str, agent: str | None, dry_run: bool) -> Mirror | None:
    try:
        caller = identify_caller(call.project, agent)
    except EnsembleError as error:
        if error.code == "no_ledger" and dry_run and not call.root:
            remark("There is no ledger here, so its agents and your mirror_rules are left out.")
            return None
        raise
    if caller.source != "login":
        return Mirror(call.project, caller.name)
    # A team's words must not pass for those of the person who pipes them in.
    name = lead.strip()
    return Mirror(call.project, TRAITS.lead if Name(name) == DEFAULT_LEAD else check_name(name))


class _Stream:
    def __init__(self, call: Call, mirror: Mirror | None, lead: str, dry_run: bool) -> None:
        self._call = call
        self._mirror = mirror
        self._team = mirror.make_team(lead) if mirror else Team(lead, load_model)
        self._dry_run = dry_run
        self._number = 0
        self._totals: Counter[Decision] = Counter()
        self._lines: dict[Decision, str] = {}

    def take(self, lines: list[str]) -> None:
        """Judge a batch, commit it as one transaction, and only then report it."""
        if self._mirror and self._number:
            self._team.admit_outsiders(self._mirror.list_agents())
        judged: list[Judged] = []
        texts: list[tuple[int, str]] = []
        for line in lines:
            self._number += 1
            try:
                message = parse_message(line)
            except ValueError as error:
                remark(f"Line {self._number} is skipped: {error}.")
                judged.append((_BAD_LINE, None))
                texts.append((self._number, ""))
                continue
            if message:
                judged.append(self._judge(*message))
                texts.append((self._number, message[2]))
        outcomes = self._mirror.record(judged) if self._mirror and not self._dry_run else judged
        decisions = [outcome[0] for outcome in outcomes]
        self._totals.update(decisions)
        if self._call.json:
            self._call.print_text("".join(map(self._format_json, decisions)))
        elif self._dry_run:
            self._call.print_text("".join(map(_format_decision, decisions, texts)))

    def finish(self) -> int:
        bad = self._totals[_BAD_LINE]
        kept = sum(count for one, count in self._totals.items() if one.decision == MIRROR)
        if not self._call.json:
            words = "would mirror {}, drop {}" if self._dry_run else "mirrored {}, dropped {}"
            self._call.confirm(None, [words.format(kept, self._totals.total() - kept - bad)])
        if bad:
            remark(f"{bad} bad line(s). Correct them and run it again: nothing is recorded twice.")
        return EXIT_REFUSED if bad else 0

    def _judge(self, sender: str, to: str | None, text: str) -> Judged:
        self._team.notice_sender(sender)
        if self._dry_run:
            return self._team.decide(sender, to, text)[0], None
        return self._team.judge(sender, to, text, f"line:{self._number}")

    def _format_json(self, decision: Decision) -> str:
        if decision not in self._lines:
            self._lines[decision] = format_json(decision._asdict()) + "\n"
        return self._lines[decision]


def _format_decision(decision: Decision, line: tuple[int, str]) -> str:
    number, text = line
    row = f"{number:>3}  {_format_row(decision._asdict())}  {shorten(text, _EXCERPT_CHARS)}"
    return make_line(row.rstrip()) + "\n"


def _format_row(row: Mapping[str, object]) -> str:
    return f"{row['decision']:<6}  {row['kind']:<12}  {row['rule']:<23}"


def _format_counts(report: Totals) -> Iterator[str]:
    yield f"mirrored {report['mirrored']}, dropped {report['dropped']}"
    for row in report["counts"]:
        yield make_line(f"{row['count']:>7}  {_format_row(row)}".rstrip())
