"""The root, its areas, and where each file lives."""

import os
import subprocess
import zlib
from functools import cached_property
from pathlib import Path

from paneward.core.adapters.system.files import file_in, read_document
from paneward.core.config import FILE_NAME, Config
from paneward.core.model.errors import UserError
from paneward.core.parsing.config_file import check_area, parse_config

STATE_FILE = "batch.state.json"


class Area:
    def __init__(self, root: Path, name: str, config: Config) -> None:
        self.root = root
        self.name = check_area(name)
        self.config = config
        self.orchestrate = root / ".workspace" / "orchestrate"
        self.signals = self.orchestrate / name
        self.state_file = self.signals / STATE_FILE
        self.pipelines = root / ".workspace" / "pipeline"
        self.worktrees = root / ".workspace" / "worktrees" / name
        # Apart from the signal folder, which is watched, and which agents may write to.
        self.home = root / ".workspace" / "paneward" / name
        self.inbox = self.home / "inbox"
        self.state_copy = self.home / "batch.state.copy.json"

    @cached_property
    def folder(self) -> Path:
        """The area's repo."""
        if self.name in self.config.areas:
            return (self.root / Path(self.config.areas[self.name].path).expanduser()).resolve()
        return self.root / self.name if (self.root / self.name / ".git").exists() else self.root

    @property
    def worktree_root(self) -> Path:
        """The folder that `worktree_dir` puts all of the area's worktrees below."""
        start = self.config.worktree_dir.replace("{area}", self.name).partition("{")[0]
        return Path(os.path.normpath(self.root / Path(f"{start}x").expanduser())).parent

    @cached_property
    def checkouts(self) -> Path:
        """Holds the fresh checkouts. Inside the repo, Node and others would find the user's files above them."""
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path(os.environ.get("HOME") or "/", ".cache")).resolve()
        nearest = next(folder for folder in (cache, *cache.parents) if folder.exists())
        own = cache / "paneward"
        if cache.is_relative_to(self.folder.resolve()) or not os.access(nearest, os.W_OK):
            own = Path(os.environ.get("TMPDIR") or "/tmp", f"paneward-{os.getuid()}").resolve()
        return own / f"{self.name}-{zlib.crc32(bytes(self.home)):08x}"

    def signal_file(self, issue_id: str) -> Path:
        return file_in(self.signals, f"issue-{issue_id}.exit")

    def issue_folder(self, issue_id: str) -> Path:
        return self.home / "issues" / issue_id

    def seeds(self, issue_id: str) -> Path:
        """Holds a copy of each uncommitted task file that was committed on the issue's branch."""
        return self.issue_folder(issue_id) / "seed"

    def prompt_file(self, issue_id: str) -> Path:
        return self.issue_folder(issue_id) / "prompt.md"

    def siblings(self) -> list["Area"]:
        return [Area(self.root, name, self.config) for name in _areas_with_batch(self.root) if name != self.name]


def find_area(start: Path, name: str | None = None, *, new_batch: bool = False, config: Config | None = None) -> Area:
    """`new_batch`: do not fall back on the only area that has a batch. `config`: do not read paneward.toml."""
    checkout = main_checkout(start)
    root = find_root(start, checkout)
    config = config or load_config(root)
    return Area(root, name or _likely_area(root, config, start, checkout, new_batch), config)


def find_root(start: Path, checkout: Path | None) -> Path:
    first = checkout or start
    if first.parent.parent.parts[-2:] == (".workspace", "worktrees"):  # An agent's, of a repo with no main checkout.
        return first.parents[3]
    for folder in (first, *first.parents):
        if (folder / FILE_NAME).exists() or (folder / ".workspace" / "orchestrate").is_dir():
            return folder
    if checkout is None:
        raise UserError(f"{start} is not in a git repository; go to one, or try `paneward demo`")
    return checkout


def main_checkout(start: Path) -> Path | None:
    command = ["git", "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel"]
    try:
        done = subprocess.run(command, cwd=start, capture_output=True, text=True, timeout=20, check=False)
    except FileNotFoundError:
        raise UserError("git is not on PATH; install git 2.38 or newer") from None
    except subprocess.TimeoutExpired:
        raise UserError(f"git did not answer in {start}; see whether `git status` works there") from None
    if "dubious ownership" in done.stderr:
        raise UserError(done.stderr.strip())
    if done.returncode:
        return None
    common, top = map(Path, done.stdout.splitlines()[-2:])
    return common.parent if common.name == ".git" else top


def load_config(root: Path) -> Config:
    try:
        return parse_config(read_document(root / FILE_NAME))
    except FileNotFoundError:
        return Config()
    except OSError as error:
        raise UserError(f"{root / FILE_NAME} cannot be read: {error.strerror or error}") from None


def _likely_area(root: Path, config: Config, start: Path, checkout: Path | None, new_batch: bool) -> str:
    if start.is_relative_to(worktrees := root / ".workspace" / "worktrees") and start != worktrees:
        return start.relative_to(worktrees).parts[0]
    if checkout and checkout != root and Area(root, config.area, config).folder != checkout:
        named = [name for name in config.areas if Area(root, name, config).folder == checkout]
        if named or checkout.parent == root:
            return named[0] if named else checkout.name
    with_batch = _areas_with_batch(root)
    if new_batch or not with_batch or config.area in with_batch:
        return config.area
    if len(with_batch) > 1:
        raise UserError(f"there are batches in the areas {', '.join(with_batch)}; choose one with --area NAME")
    return with_batch[0]


def _areas_with_batch(root: Path) -> list[str]:
    return sorted(path.parent.name for path in (root / ".workspace" / "orchestrate").glob(f"*/{STATE_FILE}"))
