import pytest

from paneward.core.adapters.agents.sessions import NO_SESSION
from paneward.core.config import BUILT_IN_AGENTS
from paneward.core.model.observation import AgentState
from tests.agents.samples import SCREENS, edited, last_word, read

ANSWER_THERE = "Run the agent once in the repo, and answer there"
TOUCH = "Bash command · Create a file · touch made-by-agent.txt · Do you want to proceed?"
WOULD_YOU = "Would you like to run the following command? · Environment: local"
YES_OR_NO = "(Y)es/(N)o/(D)on't ask again [Yes]:"
TOKENS = "Tokens: 2.8k sent, 13 received. Cost: $0.0056 message, $0.0056 session."
EXPECTED = {
    "claude-401": ("asking", "it needs a login: Please run /login · API Error: 401 mock authentication_error"),
    "claude-429": ("limited", "API Error: Request rejected (429) · mock rate_limit_error"),
    "claude-429-retrying": ("working", ""),
    "claude-429-then-offer": ("limited", "API Error: Request rejected (429) · not now"),
    "claude-idle": ("idle", ""),
    "claude-idle-auto-mode": ("idle", ""),
    "claude-overloaded": (
        "limited",
        "API Error: Repeated 529 Overloaded errors. The API is at capacity — this is usually temporary. "
        "Try again in a moment. If it persists, check your inference gateway (127.0.0.1:8765).",
    ),
    "claude-permission": ("asking", TOUCH),
    "claude-permission-inline": ("asking", "Bash command · Run shell command · touch x · Do you want to proceed?"),
    "claude-permission-queued-message": ("asking", TOUCH),
    "claude-question": ("asking", "Ask · DB · Which database?"),
    "claude-trust-worktree": ("asking", f"Trust this repository? {ANSWER_THERE}"),
    "claude-working": ("working", ""),
    "claude-working-queued-message": ("working", ""),
    "claude-working-quoting-a-limit": ("working", ""),
    "codex-401": (
        "asking",
        "it needs a login: unexpected status 401 Unauthorized: not now, url: http://127.0.0.1:32859/v1/responses",
    ),
    "codex-429": ("limited", "exceeded retry limit, last status: 429 Too Many Requests"),
    "codex-hooks-review": ("asking", f"Hooks need review {ANSWER_THERE}"),
    "codex-idle": ("idle", ""),
    "codex-idle-quoting-a-limit": ("idle", ""),
    "codex-overloaded": (
        "limited",
        "unexpected status 529 <unknown status code>: mock overloaded_error, url: http://127.0.0.1:8765/v1/responses",
    ),
    "codex-overloaded-retrying": ("working", ""),
    "codex-permission": (
        "asking",
        f"▸ Running touch made-by-agent.txt · {WOULD_YOU} · Reason: Create a file? · $ touch made-by-agent.txt",
    ),
    "codex-permission-inline": ("asking", f"{WOULD_YOU} · Reason: May I? · $ touch x"),
    "codex-trust-worktree": ("asking", f"Trust this folder? {ANSWER_THERE}"),
    "codex-working": ("working", ""),
    "codex-working-queued-message": ("working", ""),
    "aider-400": ("idle", "litellm.BadRequestError: OpenAIException - bad thing"),
    "aider-401": ("asking", "it needs a login: litellm.AuthenticationError: …"),
    "aider-429": ("limited", "litellm.RateLimitError: …"),
    "aider-429-retrying": ("working", ""),
    "aider-context-full": ("lost", "Model gpt-4.1 has hit a token limit! …"),
    "aider-finished": ("unknown", ""),
    "aider-permission": (
        "asking",
        f"touch made-by-agent · {TOKENS} · touch made-by-agent · Run shell command? {YES_OR_NO}",
    ),
    "aider-question": ("asking", f"README.md · Add file to the chat? {YES_OR_NO}"),
    "aider-working": ("working", ""),
    "claude-background-agent": ("working", ""),
    "claude-background-shell-then-offer": ("asking", "Make auto mode your default permission mode? …"),
    "claude-context-full": ("lost", "Prompt is too long · …"),
    "claude-no-session": ("lost", "No conversation found with session ID: …"),
    "codex-background-shell": ("working", ""),
    "codex-context-full": ("lost", "Codex ran out of room …"),
    "codex-no-session": ("lost", "ERROR: No saved session found …"),
    "copilot-401": ("asking", "it needs a login: Authentication failed …"),
    "copilot-429": ("limited", "Failed to get response from the AI model; …"),
    "copilot-background-shell": ("working", ""),
    "copilot-context-full": ("lost", "400 This model's maximum context length is 128000 tokens."),
    "copilot-idle": ("idle", ""),
    "copilot-no-session": ("lost", "Error: No session, task, or name matched …"),
    "copilot-permission": ("asking", "Run a command · touch made-by-agent · Do you want to run this command?"),
    "copilot-trust": ("asking", f"Do you trust the files in this folder? {ANSWER_THERE}"),
    "copilot-working": ("working", ""),
    "gemini-401": ("asking", "it needs a login: [API Error: …"),
    "gemini-429": ("limited", "Usage limit reached for gemini-2.5-flash. · Access resets at 7:17 PM UTC. …"),
    "gemini-background-shell": ("working", ""),
    "gemini-context-full": ("lost", "[API Error: …"),
    "gemini-idle": ("idle", ""),
    "gemini-permission": ("asking", "? Shell touch made-by-agent · touch made-by-agent · Allow execution of [Shell]?"),
    "gemini-trust": ("asking", f"Do you trust the files in this folder? {ANSWER_THERE}"),
    "gemini-working": ("working", ""),
    "opencode-429": ("idle", ""),  # Only its database tells.
    "opencode-idle": ("idle", ""),
    "opencode-no-session": ("lost", "Error: Session not found"),
    "opencode-permission": ("asking", "△ Permission required · # Shell command · $ touch made-by-agent"),
    "opencode-working": ("working", ""),
    "pi-429-retrying": ("working", ""),
    "pi-idle": ("idle", ""),
    "pi-no-key": ("asking", "it needs a login: Error: No API key found for the selected model. …"),
    "pi-permission": ("asking", "Allow? · touch made-by-agent"),
    "pi-working": ("working", ""),
}


def exit_code(name):
    return (
        1 if "no-session" in name else 0 if name in ("aider-400", "aider-401", "aider-429", "aider-finished") else None
    )


@pytest.mark.parametrize("name", sorted(SCREENS.keys() | EXPECTED.keys()))
def test_real_screen(name):
    reading, (state, text) = read(name.split("-")[0], SCREENS[name], exit_code=exit_code(name)), EXPECTED[name]
    assert reading.state == state
    assert reading.text.startswith(text.removesuffix("…")) if text.endswith("…") else reading.text == text
    assert (reading.session == NO_SESSION) == (ANSWER_THERE in reading.text)


@pytest.mark.parametrize(
    "name",
    [
        "claude-permission",
        "claude-429",
        "codex-working",
        "codex-idle",
        "gemini-401",
        "copilot-working",
        "opencode-idle",
        "aider-question",
        "pi-permission",
        "pi-idle",
    ],
)
def test_a_custom_command_round_a_known_program_is_read_as_that_program(name):
    assert read("command", SCREENS[name]).state == EXPECTED[name][0]


def test_the_question_is_the_same_whichever_option_is_chosen():
    moved = edited("claude-permission", " ❯ 1. Yes", "   1. Yes").replace("   4. No", " ❯ 4. No")
    assert read("claude", moved).text == TOUCH


def test_a_long_command_does_not_push_the_question_out():
    script = "\n".join(f" step {number} {'x' * 300}" for number in range(30))
    text = read("claude", edited("claude-permission", "\n touch made-by-agent.txt", f"\n{script}")).text
    assert text.startswith("Bash command · Create a file · step 0")
    assert text.endswith("Do you want to proceed?")
    assert len(text) <= 500


def test_a_command_that_speaks_of_trust_is_no_trust_dialog():
    reading = read("claude", edited("claude-permission", "\n touch made", "\n echo Trust this folder? > made"))
    assert (reading.state, reading.session) == (AgentState.ASKING, None)


@pytest.mark.parametrize(("agent", "bullet"), [("claude", "●"), ("codex", "•")])
def test_a_dialog_that_the_model_quotes_is_no_question(agent, bullet):
    quoted = f"{bullet} It shows:\n  Do you want to proceed?\n  ❯ 1. Yes\n    2. No\n  esc to cancel"
    assert read(agent, last_word(agent, quoted)).state is AgentState.IDLE


def test_a_dialog_that_pi_s_model_quotes_is_no_question():
    quoted = "Allow?\n\n → Yes\n   No\n\n ↑↓ navigate  enter select  escape/ctrl+c cancel"
    assert read("pi", edited("pi-idle", "Mock turn finished.", quoted)).state is AgentState.IDLE


def test_the_title_tells_of_a_question_that_the_screen_does_not():
    assert read("codex", "something new", "[ ! ] Action Required | shop").state is AgentState.ASKING


@pytest.mark.parametrize("agent", [*BUILT_IN_AGENTS, "command"])
@pytest.mark.parametrize("screen", ["", "Loading…", "─" * 80, "❯ 1. Yes", "esc to cancel"])
def test_no_match_is_unknown(agent, screen):
    assert read(agent, screen).state is AgentState.UNKNOWN


@pytest.mark.parametrize(
    ("name", "old", "new", "is_life"),
    [
        ("claude-working", "✽ Considering…", "· Pondering… (1m 3s · ↓ 5 tokens)", False),
        ("claude-working", "Start small", "Think big", False),
        ("claude-working", "esc to interrupt", "esc to interrupt · ← for agents", False),
        ("claude-429-retrying", "in 4s · attempt 4", "in 16s · attempt 6", False),
        ("codex-working", "◦ Working (5s", "• Working (2m 05s", False),
        ("codex-overloaded-retrying", "3/5 (10s", "4/5 (14s", False),
        ("claude-working", "✽ Considering…", "● Read(shop.py)\n✽ Considering…", True),
        ("copilot-working", "◉ Working", "○ Thinking", False),
        ("gemini-working", "Thinking... (esc to cancel, 3s", "Pondering... (esc to cancel, 1m 4s", False),
        ("pi-working", "Elapsed 0.1s", "Elapsed 75.2s", False),
        ("codex-working", "◦ Working", "• Ran make test\n◦ Working", True),
    ],
)
def test_only_new_text_changes_the_mark(name, old, new, is_life):
    agent = name.split("-")[0]
    assert (read(agent, edited(name, old, new)).mark != read(agent, SCREENS[name]).mark) == is_life


@pytest.mark.parametrize(
    ("later", "is_life"),
    [("⠙ waiting 12s", False), ("| waiting 1m05s", False), ("waiting 4s\nwaiting 5s", False), ("waiting\nbuilt", True)],
)
def test_the_mark_of_an_unknown_program(later, is_life):
    assert (read("command", later).mark != read("command", "⠋ waiting 3s").mark) == is_life


def test_a_dialog_is_a_question_even_when_the_programs_banner_has_scrolled_away():
    reading = read("command", edited("claude-permission", "Claude Code v", ""))
    assert reading.state is AgentState.ASKING and "touch made-by-agent.txt" in reading.text
