"""The real command on a feature folder and on a checklist."""


def test_an_uncommitted_feature_is_reminded_of_its_boxes_and_merged(project):
    project.configure('merge = "auto"')
    project.write("specs/001-basket/spec.md", "Keep a basket.\n")
    boxes = project.write("specs/001-basket/tasks.md", "- [ ] Table\n- [ ]* Fuzz\n")
    project.script("001-basket.1", 'cp specs/001-basket/spec.md seen; cp "$PANEWARD_PROMPT_FILE" "$TRACE/first"; ok')
    project.script("001-basket.resume", "printf -- '- [x] Table\\n- [ ]* Fuzz\\n' > specs/001-basket/tasks.md; ok")
    project.run("run", "--tasks", "specs", "--headless")
    first = (project.trace / "first").read_text()
    assert "the whole folder specs/001-basket/" in first and "frontmatter" not in first
    assert "0/1 required boxes" in project.prompt("001-basket") and boxes.read_text().startswith("- [x]")
    assert (project.root / "seen").read_text() == "Keep a basket.\n" and project.git("status", "--porcelain") == ""


def test_a_checklists_completed_items_do_not_run_again(project):
    project.write("TODO.md", "- [ ] Keep a basket\n- [ ] Take payment\n")
    project.run("run", "--tasks", "TODO.md", "--headless")
    assert "an earlier batch completed it" in project.run("run", "--tasks", "TODO.md", "--headless").stdout
    assert len(project.launches()) == 2
