"""The API's objects, for its OpenAPI schema. A test holds kb's replies to them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from kb.content.plan import Evidence, Role


class Paste(BaseModel):
    text: str = Field(description="It is not stored or logged.")


class ErrorPaste(Paste):
    markdown: bool = Field(False, description="Add a reply to post in a thread.")


class ReportPaste(Paste):
    compiling: bool = Field(False, description="Check nvcc and gcc too.")


class _Reply(BaseModel):
    model_config = ConfigDict(extra="allow")  # a later release may add keys


class Error(_Reply):
    error: str


class Named(_Reply):
    id: str
    title: str


class _Listed(Named):
    area: str
    evidence: Evidence
    local: bool = Field(description="Whether it is a team's own, from KB_PATH.")


class Result(_Listed):
    snippet: str
    highlights: list[str]
    diagnosed: bool = Field(description="Whether the query is this entry's error message.")


class Results(_Reply):
    results: list[Result]
    unknown_words: list[str]
    corrections: dict[str, str]


class Entry(_Listed):
    summary: str
    title_zh: str
    summary_zh: str


class Entries(_Reply):
    entries: list[Entry]


class Source(_Reply):
    title: str
    url: str


class Example(_Reply):
    function: str
    role: Role
    code: str
    difference: str
    result: str
    output: str
    ran: bool
    builds: str
    figure: int | None


class Phase(_Reply):
    python: str
    builds: dict[str, str]
    device: str
    output: str
    peak_gpu_mib: int | None
    cpu_ms: int | None


class Record(_Reply):
    date: str
    script_sha256: str
    claim: str
    phases: dict[str, Phase]


class Page(Entry):
    markdown: str
    examples: list[Example]
    related: list[Named]
    sources: list[Source]
    script: str | None
    record: Record | None
    card_record: Record | None


class Finding(_Reply):
    id: str
    severity: Literal["error", "warning", "note"]
    kind: str
    message: str
    fix: str | None
    command: str | None


class Install(_Reply):
    commands: list[str]
    obstacle: str | None
    remarks: list[str]


class Checkup(_Reply):
    findings: list[Finding]
    install: Install | None = None
    facts: dict[str, object] = Field({}, description="What was read from a report of a set-up.")


class Frame(_Reply):
    path: str
    line: int | None
    code: str


class Share(_Reply):
    name: Literal["tensors", "cached", "context", "others", "free"]
    label: str
    bytes: int


class Card(_Reply):
    bytes: int
    request: int
    shares: list[Share]


class Reading(_Reply):
    text: str
    fix: str
    card: Card | None


class Match(Entry):
    line: int
    text: str
    frame: Frame | None
    reading: Reading | None


class Related(Entry):
    guess: bool


class Diagnosis(Checkup):
    matches: list[Match]
    related: list[Related]
    unknown_error: str | None
    search_url: str | None
    markdown: str = ""


class _Placed(_Reply):
    path: str
    line: int
    column: int
    cell: int | None
    message: str


class Mistake(_Placed):
    id: str
    code: str
    fix: str


class Trouble(_Placed):
    skipped: bool


class Scan(_Reply):
    findings: list[Mistake]
    errors: list[Trouble]
    files: int
