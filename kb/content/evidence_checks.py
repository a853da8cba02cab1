"""Whether an entry, its script and its record agree."""

from collections.abc import Iterator, Mapping

from kb.content import body
from kb.content.body import Heading, ScriptLink
from kb.content.entry import Entry
from kb.content.environments import Environment
from kb.content.faults import Fault, Faults, did_you_mean
from kb.content.library import Library
from kb.content.plan import Evidence, Phase, Plan, Role
from kb.content.record import Record, read_record, record_path
from kb.content.script import Script, read_script
from kb.content.script_rules import script_faults

_SECTION_OF = {Role.FIX: body.FIXES, Role.MYTH: body.MYTHS}
UNKNOWN_ENVIRONMENT = "unknown environment"


def runnable_script(
    entry: Entry, plan: Plan, library: Library, environments: Mapping[str, Environment]
) -> tuple[Script | None, list[Fault]]:
    """The entry's script, and the faults that make running it pointless."""
    if not entry.script_path.exists():
        where = entry.script_path.relative_to(entry.address.root).as_posix()
        return None, [Fault(entry.path, plan.line, f"its script, {where}, is missing")]
    unreadable = Faults(entry.script_path)
    script = read_script(unreadable)
    if script is None:
        return None, unreadable.found
    signatures = [*entry.signatures]
    if plan.diagnosed_as in library:
        signatures += library.get(plan.diagnosed_as).signatures
    faults = Faults(entry.path, script_faults(script, plan, signatures))
    named = [(plan.environment, plan.line)]
    for name, override in plan.overrides.items():
        named.append((override.environment, override.line))
        if name not in script.functions or not Role.of(name):
            faults.add(override.line, f"the script has no phase {name}()")
    for name, line in named:
        if name and name not in environments:
            faults.add(line, f"{UNKNOWN_ENVIRONMENT} '{name}'{did_you_mean(name, environments)}")
    return script, faults.found


def evidence_faults(
    entry: Entry, plan: Plan, library: Library, environments: Mapping[str, Environment]
) -> Iterator[Fault]:
    script, faults = runnable_script(entry, plan, library, environments)
    yield from faults
    unreadable, card = Faults(record_path(entry)), Faults(record_path(entry, on_card=True))
    record = read_record(unreadable)
    read_record(card)
    yield from unreadable.found + card.found
    if script is None:
        return
    phases = plan.phases(script.functions)
    yield from _examples(entry, script, phases)
    remedy = f"run `kb verify --record {entry.id}`"
    if plan.evidence is Evidence.NOT_RUN:
        if record:
            yield Fault(unreadable.path, 1, "an entry that CI does not run has no such record")
    elif record is None and not unreadable.found:
        yield Fault(entry.path, plan.line, f"its script has no record; {remedy}")
    elif record and (change := _change_since(record, plan, script, environments)):
        yield Fault(unreadable.path, 1, f"is stale, as {change} has changed; {remedy}")


def _examples(entry: Entry, script: Script, phases: list[Phase]) -> Iterator[Fault]:
    """The page shows every phase, in the right section, and nothing else from the script."""
    roles = {phase.name: phase.role for phase in phases}
    section, shown = "", set()
    for block in entry.body:
        if isinstance(block, Heading) and block.level == 2:
            section = block.text
        if not isinstance(block, ScriptLink):
            continue
        shown.add(block.function)
        if entry.address.resolve(block.path) != entry.script_path:
            yield Fault(entry.path, block.line, f"{block.path} is not this entry's script")
        if block.function not in roles:
            hint = did_you_mean(block.function, roles)
            yield Fault(entry.path, block.line, f"the script has no phase {block.function}(){hint}")
        elif (home := _SECTION_OF.get(roles[block.function], section)) != section:
            yield Fault(entry.path, block.line, f"{block.function}() belongs under '{home}'")
    for name in roles.keys() - shown:
        yield Fault(script.path, script.functions[name].lineno, f"the entry never shows {name}()")


def _change_since(
    record: Record, plan: Plan, script: Script, environments: Mapping[str, Environment]
) -> str | None:
    phases = plan.phases(script.functions)
    if record.script_sha256 != script.sha256 or record.phases.keys() != {p.name for p in phases}:
        return "the script"
    for phase in phases:
        run, environment = record.phases[phase.name], environments.get(phase.environment)
        if environment and not environment.is_met_by(run.builds):
            return f"the environment of {phase.name}()"
        if run.device != phase.device:
            return f"the GPU of {phase.name}()"
    return None if record.claim == plan.claim else "the symptom, evidence or measure"
