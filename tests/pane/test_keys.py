import importlib
import pkgutil

from paneward.tui import screens
from paneward.tui.app import PaneApp
from paneward.tui.screens.page import Page
from paneward.tui.screens.picker import PickerApp
from tests.manual.tables import REFERENCE, page_with
from tests.pane.driving import in_loop
from tests.pane.key_table import key_tables


@in_loop
async def test_the_page_of_keys_is_current():
    page = (REFERENCE / "keys.md").read_text(encoding="utf-8")
    assert page == page_with("keys.md", await key_tables()), "run `make docs`"


def test_every_binding_has_an_id_and_a_tooltip_and_leaves_ctrl_b_to_tmux():
    for module in pkgutil.iter_modules(screens.__path__):
        importlib.import_module(f"{screens.__name__}.{module.name}")
    pages = [Page]
    for page in pages:
        pages += page.__subclasses__()
    bindings = [binding for owner in [PaneApp, PickerApp, *pages] for binding in vars(owner).get("BINDINGS", ())]
    assert len(bindings) > 80
    assert [b for b in bindings if not (b.id and b.tooltip) or "ctrl+b" in b.key] == []
