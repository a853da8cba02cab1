"""The `verify` block of an entry: what its script shows, and what each phase runs on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from kb.content.fields import Fields
from kb.text import gettext_noop

KEYS = (
    "symptom", "evidence", "missing", "environment", "gpu", "simulator_only", "card_only",
    "diagnosed_as", "measure", "time_limit", "phases",
)  # fmt: skip
_GPU_KEYS = ("count", "memory_mib", "other_process_mib", "capability", "driver")
_PHASE_KEYS = ("environment", "gpu", "raises")
NO_DRIVER = "0.0"  # the version that CUDA reports when none is installed


class Symptom(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    CRASH = "crash"
    HANG = "hang"
    SILENT = "silent"
    SLOW = "slow"


class Evidence(StrEnum):
    REAL = "real"
    SIMULATED_GPU = "simulated-gpu"
    ANALOGUE = "analogue"
    NOT_RUN = "not-run"
    NONE = "none"

    @property
    def meaning(self) -> str:
        return {
            Evidence.REAL: gettext_noop(
                "The real failure and its fixes ran, with nothing simulated."
            ),
            Evidence.SIMULATED_GPU: gettext_noop(
                "The library's real CUDA build ran on a simulated card. "
                "Its checks, memory figures and messages are its own; kernels were not executed."
            ),
            Evidence.ANALOGUE: gettext_noop(
                "The cause and the fix ran; the symptom as you see it needs "
                "something that CI lacks."
            ),
            Evidence.NOT_RUN: gettext_noop(
                "The script needs hardware that CI lacks, so CI has not run it."
            ),
            Evidence.NONE: gettext_noop("This entry has no script."),
        }[self]


class Measure(StrEnum):
    GPU_MEMORY = "gpu-memory"
    CPU_TIME = "cpu-time"


class Role(StrEnum):
    """What a function of the script is for. The value is the first word of its name."""

    BROKEN = "broken"
    FIX = "fixed"
    MYTH = "myth"

    @classmethod
    def of(cls, function: str) -> "Role | None":
        return next((role for role in cls if function.split("_")[0] == role), None)


@dataclass(frozen=True)
class SimulatedGpu:
    count: int = 1
    memory_mib: int = 8192
    other_process_mib: int = 0
    capability: str = "8.6"
    driver: str = "13.0"  # the newest CUDA that it supports, as in nvidia-smi's header

    def __str__(self) -> str:
        if not self.count:
            has_driver = self.driver != NO_DRIVER
            driver = f"a driver for CUDA {self.driver}" if has_driver else "no driver"
            return f"a simulated machine with no GPU and {driver}"
        cards = "a simulated GPU" if self.count == 1 else f"{self.count} simulated GPUs"
        shared = f", {self.other_process_mib} MiB of it in use" if self.other_process_mib else ""
        return (
            f"{cards} (sm_{self.capability.replace('.', '')}, {self.memory_mib} MiB{shared}, "
            f"driver for CUDA {self.driver})"
        )


@dataclass(frozen=True)
class Override:
    """What one phase does differently from the rest."""

    environment: str = ""
    gpu: SimulatedGpu | None = None
    raises: str = ""
    line: int = 1


@dataclass(frozen=True)
class Phase:
    name: str
    role: Role
    baseline: str  # the broken function that it is compared with; for that function, itself
    environment: str
    gpu: SimulatedGpu | None
    raises: str  # for a myth that ends in an error of its own

    @property
    def device(self) -> str:
        """What CI runs it on. Records hold these words, so changing them makes records stale."""
        return str(self.gpu or "the CPU")


@dataclass(frozen=True)
class Plan:
    symptom: Symptom
    evidence: Evidence
    environment: str
    missing: str = ""
    gpu: SimulatedGpu | None = None
    simulator_only: bool = False
    card_only: bool = False
    diagnosed_as: str = ""
    measure: Measure | None = None
    time_limit: int = 120
    overrides: Mapping[str, Override] = field(default_factory=dict)
    line: int = 1

    @property
    def has_message(self) -> bool:
        return self.symptom in (Symptom.ERROR, Symptom.WARNING)

    @property
    def claim(self) -> str:
        """What a run is judged on. Records hold these words, so changing them makes them stale."""
        return ", ".join(filter(None, (self.symptom, self.evidence, self.measure)))

    def phases(self, functions: Iterable[str]) -> list[Phase]:
        """The phases among a script's functions, in the script's order."""
        roles = {name: role for name in functions if (role := Role.of(name))}
        cases = [name for name, role in roles.items() if role is Role.BROKEN]
        return [self._phase(name, role, _baseline(name, cases)) for name, role in roles.items()]

    def _phase(self, name: str, role: Role, baseline: str) -> Phase:
        own, inherited = (self.overrides.get(key, Override()) for key in (name, baseline))
        environment = own.environment or inherited.environment or self.environment
        return Phase(name, role, baseline, environment, inherited.gpu or self.gpu, own.raises)


def _baseline(name: str, cases: list[str]) -> str:
    """fixed_x and myth_x_y belong to broken_x where that exists, and otherwise to broken."""
    as_broken = f"broken_{name.partition('_')[2]}_"
    return max((c for c in cases if as_broken.startswith(f"{c}_")), key=len, default="broken")


def read_plan(fields: Fields) -> Plan:
    fields.require("symptom", "evidence", "environment")
    evidence = fields.choice("evidence", Evidence) or Evidence.REAL
    default_gpu = SimulatedGpu() if evidence is Evidence.SIMULATED_GPU else None
    plan = Plan(
        symptom=fields.choice("symptom", Symptom) or Symptom.SILENT,
        evidence=evidence,
        environment=fields.text("environment"),
        missing=fields.text("missing"),
        gpu=_read_gpu(fields) or default_gpu,
        simulator_only=fields.flag("simulator_only"),
        card_only=fields.flag("card_only"),
        diagnosed_as=fields.text("diagnosed_as"),
        measure=fields.choice("measure", Measure),
        time_limit=fields.integer("time_limit", Plan.time_limit, range(1, 601)),
        overrides=_read_overrides(fields),
        line=fields.line,
    )
    if evidence is Evidence.NONE:
        fields.complain("evidence", "an entry without a script leaves out 'verify' instead")
    if evidence in (Evidence.ANALOGUE, Evidence.NOT_RUN) and not plan.missing:
        fields.complain("evidence", f"'{evidence}' needs 'missing', to say what could not be run")
    if plan.card_only and (evidence is not Evidence.NOT_RUN or plan.simulator_only):
        fields.complain("card_only", "a script that needs a real card is 'not-run' in CI")
    if "gpu" in fields or any(override.gpu for override in plan.overrides.values()):
        if evidence is Evidence.REAL:
            fields.complain("evidence", "evidence from a simulated GPU is not 'real'")
        if not plan.simulator_only:
            fields.complain("gpu", "a script that needs a certain GPU is 'simulator_only: true'")
    return plan


def _read_gpu(parent: Fields) -> SimulatedGpu | None:
    fields = parent.child("gpu", _GPU_KEYS)
    if fields is None:
        return None
    default, mebibytes = SimulatedGpu(), range(2**20)
    return SimulatedGpu(
        count=fields.integer("count", default.count, range(9)),
        memory_mib=fields.integer("memory_mib", default.memory_mib, mebibytes[1:]),
        other_process_mib=fields.integer("other_process_mib", 0, mebibytes),
        capability=fields.matching("capability", r"[0-9]{1,2}\.[0-9]", "8.6", default.capability),
        driver=fields.matching("driver", r"[0-9]{1,2}\.[0-9]{1,2}", "12.4", default.driver),
    )


def _read_overrides(parent: Fields) -> dict[str, Override]:
    phases = parent.child("phases", known=None)
    if phases is None:
        return {}
    overrides = {}
    for name in phases:
        fields = phases.child(name, _PHASE_KEYS)
        assert fields is not None
        if "gpu" in fields and Role.of(name) is not Role.BROKEN:
            fields.complain("gpu", "only a broken phase chooses a GPU: another card is no fix")
        if "raises" in fields and Role.of(name) is not Role.MYTH:
            fields.complain("raises", "only a myth may end in an error of its own")
        overrides[name] = Override(
            fields.text("environment"), _read_gpu(fields), fields.text("raises"), fields.line
        )
    return overrides
