"""Which agent and model each piece of work gets."""

from collections.abc import Iterable

from paneward.core.config import Config
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.issue import AgentChoice, Issue
from paneward.core.model.review import ReviewAssignment
from paneward.core.parsing.choices import priority_word

LONG_LIMIT = 900.0
"""A usage limit that lasts longer than this sends work to `fallback`."""


def known_name(config: Config, typed: str | None) -> str | None:
    return next((name for name in config.agent_names if name.lower() == typed.lower()), None) if typed else None


def wished(batch: Batch, config: Config, work: Assignment) -> tuple[str, str | None]:
    """The agent that it should have, limits aside, and the model that was asked of that agent."""
    if not isinstance(work, Issue):
        is_for_pull = isinstance(work, ReviewAssignment) and work.pull
        return (config.prs.review_agent if is_for_pull else config.verify.reviewer) or batch.agent, None
    choice = work.choice or work.task.choice
    agent = known_name(config, choice.agent)
    return agent or batch.agent, None if choice.agent and not agent else choice.model


def stand_in(batch: Batch, config: Config, agent: str) -> str | None:
    """The agent to use while this one has a long limit."""
    if agent not in batch.limits or not batch.limits[agent].is_long:
        return None
    return next((name for name in config.agent_named(agent, batch.agent).fallback if name not in batch.limits), None)


def agent_of(batch: Batch, config: Config, work: Assignment) -> str:
    if work.session.agent:
        return work.session.agent
    agent, _ = wished(batch, config, work)
    return stand_in(batch, config, agent) or agent


def model_of(batch: Batch, config: Config, work: Assignment) -> str | None:
    """A model's name means nothing to another agent than the one that it was asked of."""
    agent, (wished_agent, model) = agent_of(batch, config, work), wished(batch, config, work)
    return (model if agent == wished_agent else None) or config.agent_named(agent, batch.agent).model


def exit_is_signal(batch: Batch, config: Config, work: Assignment) -> bool:
    """Whether its running agent says how it went by its exit status, as was known at its launch."""
    if work.run and work.run.exit_is_signal is not None:
        return work.run.exit_is_signal
    return config.agent_named(agent_of(batch, config, work), batch.agent).exit_is_signal


def overridden(batch: Batch, config: Config, issue: Issue, agent: str | None, model: str | None) -> Issue:
    """With a person's choice. Another agent begins a new session, and does not get the old model's name."""
    was_agent, was_model = wished(batch, config, issue)
    agent = known_name(config, agent) or was_agent
    issue = issue.but(choice=AgentChoice(agent, model or (was_model if agent == was_agent else None)))
    return issue if issue.session.agent in (None, agent) else issue.with_session(id=None, agent=None)


def describe(batch: Batch, config: Config, issue: Issue) -> str:
    """Its agent, model and priority, for a plan or a row; "" if it has none."""
    agent, model = wished(batch, config, issue)
    agent = issue.session.agent or agent
    priority = f"{priority_word(issue.task.priority)} priority" if issue.task.priority else None
    return ", ".join(filter(None, [agent if agent != batch.agent else None, model, priority]))


def warnings(batch: Batch, config: Config, issues: Iterable[Issue]) -> list[str]:
    return [
        f'warning: {issue.label} asks for the agent "{name}", which there is not; it gets {batch.agent}'
        for issue in issues
        if (name := issue.task.choice.agent) and not known_name(config, name)
    ]
