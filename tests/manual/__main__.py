"""`make docs`: writes the reference's tables of commands, settings and keys."""

import asyncio

from tests.manual.tables import REFERENCE, TABLES, page_with
from tests.pane.key_table import key_tables

made = {name: make() for name, make in TABLES.items()} | {"keys.md": asyncio.run(key_tables())}
for name, tables in made.items():
    (REFERENCE / name).write_text(page_with(name, tables), encoding="utf-8")
