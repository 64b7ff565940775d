"""What the rules know of GitHub and Copilot."""

from paneward.core.model.forge import ForgeProfile

GITHUB = ForgeProfile(
    name="GitHub",
    view_command="gh pr view --web",
    bot_name="Copilot",
    bot_logins=("copilot", "copilot-swe-agent"),
    bot_reviewer="copilot-pull-request-reviewer",
    bot_label="copilot-human-review",
)
