"""paneward.toml: its keys and their defaults."""

import math
import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

FILE_NAME = "paneward.toml"
PROFILES = Path(__file__).parent / "adapters/agents/builtin/profiles.toml"
BUILT_IN_AGENTS = tuple(re.findall(r"(?m)^\[(\w+)\]$", PROFILES.read_text(encoding="utf-8")))
"""The names of its tables. Parsing them would slow every command."""
CUSTOM_AGENT = "command"
"""The name under which `agent.command` runs."""
COPILOT_REVIEWERS = ("copilot-pull-request-reviewer", "copilot")


class Duration(float):
    """Seconds; infinite for "never"."""


Count = Annotated[int, Meta(ge=0)]
Text = Annotated[str, Meta(min_length=1)]
Words = tuple[str, ...]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The text under a key is its entry in the manual. `make docs` reads it from this source file."""


class AgentConfig(Section, frozen=True):
    """The default agent. `[agents.NAME]` takes the same keys. See docs/reference/agents.md."""

    name: Text | None = None
    """A built-in agent. Unset, it is the first [listed](agents.md#built-in-agents), unless `--agent` names one."""
    args: Words = ()
    """Added to that agent's command."""
    command: Words = ()
    """Any program, in place of a name, such as `["./agent.sh"]`."""
    resume_command: Words = ()
    """How that program's session is continued."""
    prompt: Text | None = None
    """Replaces the prompt. It takes `{area}`, `{id}`, `{title}`, `{body}` and `{signal}`."""
    exit_is_signal: bool = False
    """Exit status 0 means ok, and any other means fail."""
    model: Text | None = None
    """Passed to the agent as one argument."""
    env: dict[str, str] = {}
    """Variables for the agent, such as `{ DEBUG = "1" }`."""
    parallel: Annotated[int, Meta(ge=1)] | None = None
    """How many of this agent work at once, within the batch's number."""
    fallback: Words = ()
    """Agents that take over during a usage limit of more than 15 minutes."""


class BudgetConfig(Section, frozen=True):
    """See docs/reference/budgets.md."""

    batch: Annotated[float, Meta(gt=0)] | None = None
    """Dollars for the batch. Past it nothing starts, but running agents finish."""
    issue: Annotated[float, Meta(gt=0)] | None = None
    """Dollars for one task. Past it the task is parked."""
    time: Duration = Duration(math.inf)
    """Working time for one attempt. Past it the task is parked."""
    day: Annotated[float, Meta(gt=0)] | None = None
    """Dollars for the area's last 24 hours, over all batches. Past it all agents are parked until there is room."""

    @property
    def limits_cost(self) -> bool:
        return bool(self.batch or self.issue or self.day)


class RunnerConfig(Section, frozen=True):
    """Where agents, `setup`, checks and git hooks run. See docs/reference/runners.md."""

    kind: Literal["local", "sandbox", "container", "slurm"] = "local"
    """What they run in."""
    writable: Words = ()
    """More paths to write to. Each must exist, and begin with `/`, `~` or `$NAME`, or lie in the repo."""
    hidden: Words = ()
    """More paths that read as empty."""
    env: Words = ()
    """Variables to pass on: `"GH_TOKEN"`, or `"NAME=value"`."""
    network: bool = True
    """`false` leaves only a private loopback, so an agent cannot reach its model either."""
    image: Text | None = None
    """A container's image, with `/bin/sh`, git, CA certificates and the agent. paneward does not pull it."""
    args: Words = ()
    """Options for `podman run`, `docker run` or `srun`."""
    wait_for_memory: bool = True
    """`false` starts agents however little memory is free."""


class IssuesConfig(Section, frozen=True):
    label: Text | None = None
    """Put on a forge's issue while a batch has it."""


class StallConfig(Section, frozen=True):
    """See docs/reference/states.md#stalls."""

    after: Duration = Duration(600)
    """How long an agent may show no activity."""
    activity: Literal["any", "commits"] = "any"
    """With `"commits"`, only a new commit counts."""


class AlertsConfig(Section, frozen=True):
    """See docs/reference/states.md#alerts."""

    answer_within: Duration = Duration(900)
    """How long an alert waits for you before paneward decides it."""
    auto_retries: Count = 1
    """Retries for a task's stalls and crashes together."""


class VerifyConfig(Section, frozen=True):
    """See docs/reference/done.md."""

    reminders: Count = 2
    """How often a claim that fails goes back to its agent."""
    file: Text | None = None
    """A goal file, such as `"goals/{id}/GOAL.md"`. Unset, a `GOAL.md` task's own file."""
    status: Annotated[Words, Meta(min_length=1)] = ("ACTIVE",)
    """What the `status` in that file's frontmatter must be."""
    commands: Words = ()
    """The checks, such as `["make test"]`, run by `sh` in the worktree."""
    timeout: Duration = Duration(1800)
    """For each command."""
    protect: Words = ()
    """Globs. Work that changes such a file is flagged."""
    tests: Literal["compare", "off", "require"] = "compare"
    """Whether old and new tests are compared. `"require"` also asks for a test that notices the change."""
    reviewer: Text | None = None
    """An agent that compares each task's work with what was asked."""
    parallel: Annotated[int, Meta(ge=1)] | None = None
    """How many tasks' checks run at once. Unset, all."""


class PullsConfig(Section, frozen=True):
    """See docs/reference/pull-requests.md. The first two also hold for a task's branch."""

    merge_attempts: Annotated[int, Meta(ge=1)] = 3
    """How often a merge may be refused, or overtaken by the base."""
    fix_rounds: Count = 3
    """How often finished work goes back for a conflict, a failure or a review."""
    escalate_after: Duration = Duration(7 * 86400)
    """How long a pull request may stay in one state."""
    human_label: Text = "needs-human"
    """Marks a pull request that needs a person."""
    reviewers: Words = ()
    """Who is asked for a review: logins, `org/team` or `copilot`."""
    review_agent: Text | None = None
    """An agent that reviews each pull request before they are asked."""
    bots: Words = COPILOT_REVIEWERS
    """The bots whose reviews count."""


class HooksConfig(Section, frozen=True):
    """Shell commands. See docs/reference/hooks.md."""

    setup: str = ""
    """Runs in each new worktree and fresh checkout, before its agent or its checks."""
    alert: str = ""
    """Runs when an alert is raised."""
    merged: str = ""
    """Runs when a pull request or a task's branch is merged."""
    finished: str = ""
    """Runs when every task is completed or failed."""
    teardown: str = ""
    """Runs where `setup` ran, before that slot is used again or the folder is removed."""
    timeout: Duration = Duration(900)
    """For each hook."""


class AreaConfig(Section, frozen=True):
    path: Text
    """The area's repo, from the root."""


class Config(Section, frozen=True):
    area: Text = "main"
    """The batch's name. Each area has one batch and one engine."""
    parallel: Annotated[int, Meta(ge=1)] = 3
    """How many agents work at once."""
    poll: Duration = Duration(30)
    """How often the forge or a watched tracker is asked."""
    merge: Literal["ask", "auto", "never"] = "ask"
    """`"ask"` waits for you, `"auto"` merges checked work with no flag, and `"never"` only reports."""
    deliver: Literal["local", "push", "pull_request"] | None = None
    """Where finished work goes. Unset, `"pull_request"` for a forge's issues and `"local"` for other tasks."""
    merge_method: Literal["merge", "squash"] | None = None
    """How work lands. Unset, a merge commit; for a pull request, squash if the repo allows it."""
    on_dependency_failure: Literal["continue", "hold"] = "continue"
    """`"hold"` keeps the dependents of a failed task blocked."""
    worktrees: bool = True
    """With `false`, your pipeline does all git work, and paneward only watches."""
    copy: Words = ()
    """Ignored files, folders or globs that a worktree needs, such as `".env"`."""
    base: Text | None = None
    """The branch that work starts from and lands on. Unset, the repo's default branch."""
    branch: Text = "paneward/{area}/{id}"
    """A task's branch. It also takes `{slug}`, from the title."""
    worktree_dir: Text = ".workspace/worktrees/{area}/{id}"
    """A task's worktree, with the same fields. `init` puts it outside the repo."""
    auto_clean: bool = False
    """Remove a task's worktree and branch once it is merged."""
    areas: dict[str, AreaConfig] = {}
    agent: AgentConfig = AgentConfig()
    agents: dict[str, AgentConfig] = {}
    budget: BudgetConfig = BudgetConfig()
    runner: RunnerConfig = RunnerConfig()
    issues: IssuesConfig = IssuesConfig()
    stall: StallConfig = StallConfig()
    alerts: AlertsConfig = AlertsConfig()
    verify: VerifyConfig = VerifyConfig()
    prs: PullsConfig = PullsConfig()
    hooks: HooksConfig = HooksConfig()

    @property
    def default_agent(self) -> str:
        return CUSTOM_AGENT if self.agent.command else self.agent.name or BUILT_IN_AGENTS[0]

    @property
    def agent_names(self) -> Words:
        custom = [CUSTOM_AGENT] if self.agent.command else []
        return tuple(dict.fromkeys((*BUILT_IN_AGENTS, *self.agents, *custom)))

    def agent_named(self, name: str, default: str) -> AgentConfig:
        """The settings of one agent: its own table, over [agent] if that is written for it.

        `default` is the batch's agent. The result's `name` is the program, if that is a built-in one.
        """
        shared = self.agent
        is_its = name in (shared.name or default, CUSTOM_AGENT)
        if shared.command and name != CUSTOM_AGENT:
            shared = msgspec.structs.replace(shared, command=(), resume_command=(), exit_is_signal=False)
        below = shared if is_its else AgentConfig(prompt=shared.prompt, fallback=shared.fallback)
        own, unset = self.agents.get(name, AgentConfig()), AgentConfig()
        given = {key: value for key, value in msgspec.structs.asdict(own).items() if value != getattr(unset, key)}
        found = msgspec.structs.replace(below, **given)
        return msgspec.structs.replace(found, name=None if found.command else own.name or name)
