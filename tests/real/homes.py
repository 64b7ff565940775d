"""What points each real agent at the mock model, in the mode in which it asks for permissions."""

import json

KEY = "made-up-key-0123456789abcdefghij"
# Without their install scripts, the claude and the opencode in .bin are only stubs.
PROGRAMS = {
    "claude": "node_modules/@anthropic-ai/claude-code-*/claude",
    "codex": "node_modules/.bin/codex",
    "gemini": "node_modules/.bin/gemini",
    "copilot": "node_modules/.bin/copilot",
    "opencode": "node_modules/opencode-linux-*/bin/opencode",
    "aider": "aider/bin/aider",
    "pi": "node_modules/.bin/pi",
}


def claude(url, repo, trusted):
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]]},
        "projects": {repo: {"hasTrustDialogAccepted": trusted}},
    }
    return env, {".claude.json": state, ".claude/settings.json": {"permissions": {"defaultMode": "manual"}}}


def codex(url, repo, trusted):
    config = f"""\
model = "gpt-4.1"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
    trust = f'\n[projects.{json.dumps(repo)}]\ntrust_level = "trusted"\n'
    return {"MOCK_KEY": KEY}, {".codex/config.toml": config + trust * trusted}


def gemini(url, repo, trusted):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "model": {"name": "gemini-2.5-flash"},
    }
    folders = {repo: "TRUST_FOLDER"} if trusted else {}
    env = {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}
    return env, {".gemini/settings.json": settings, ".gemini/trustedFolders.json": folders}


def copilot(url, repo, trusted):
    env = {
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_MODEL": "gpt-4.1",
        "COPILOT_OFFLINE": "true",
    }
    return env, {".copilot/config.json": {"trustedFolders": [repo] * trusted}}


def opencode(url, repo, trusted):
    models = {"gpt-4.1": {"cost": {"input": 2, "output": 8, "cache_read": 0.5}}, "other-model": {}}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": KEY}}
    config = {
        "provider": {"mock": {**provider, "models": models}},
        "model": "mock/gpt-4.1",
        "permission": {"bash": "ask", "edit": "ask"},
    }
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS")}
    return env, {".config/opencode/opencode.json": config}


def aider(url, repo, trusted):
    env = {
        "OPENAI_API_BASE": f"{url}/v1",
        "OPENAI_API_KEY": KEY,
        "AIDER_MODEL": "gpt-4.1",
        "AIDER_ANALYTICS": "false",
        "AIDER_GITIGNORE": "false",
        "AIDER_STREAM": "false",  # Else it estimates the tokens.
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    # With nothing in this cache, it tries to download a list of prices.
    return env, {".aider/caches/model_prices_and_context_window.json": {"none": {}}}


def pi(url, repo, trusted):
    cost = {"input": 2, "output": 8, "cacheRead": 0.5, "cacheWrite": 0}
    models = [{"id": "gpt-4.1", "cost": cost}, {"id": "other-model"}]
    provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY, "models": models}
    settings = {"defaultProvider": "mock", "defaultModel": "gpt-4.1", "compaction": {"enabled": False}}
    # It asks for no permission, unless an extension does.
    gate = """export default pi => pi.on("tool_call", async ({ input }, { ui }) => {
        if (input.command?.includes("made-by-agent") && !(await ui.confirm("Allow?", input.command)))
            return { block: true };
    });"""
    files = {"models.json": {"providers": {"mock": provider}}, "settings.json": settings, "extensions/gate.ts": gate}
    return {"PI_OFFLINE": "1"}, {f".pi/agent/{name}": content for name, content in files.items()}
