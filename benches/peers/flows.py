"""The timed flows, as Chrome DevTools Recorder files. Each leaves its application as it found it."""

from typing import Any

Step = dict[str, Any]
LOADS = {"assertedEvents": [{"type": "navigation"}]}


def visit(url: str) -> Step:
    return {"type": "navigate", "url": url}


def click(selector: str) -> Step:
    return {"type": "click", "selectors": [[selector]], "offsetX": 5, "offsetY": 5}


def follow(selector: str) -> Step:
    return click(selector) | LOADS


def change(selector: str, value: str) -> Step:
    return {"type": "change", "selectors": [[selector]], "value": value}


def expect(selector: str) -> Step:
    return {"type": "waitForElement", "selectors": [[selector]]}


def todomvc(site: str) -> list[Step]:
    """101 actions on one page."""
    steps = [visit(f"{site}/examples/backbone/index.html")]
    for number in range(1, 31):
        steps += [change("#new-todo", f"task {number}"), {"type": "keyDown", "key": "Enter"}, {"type": "keyUp", "key": "Enter"}]
    steps += [click(f"#todo-list li:nth-child({number}) .toggle") for number in range(1, 31)]
    steps += [click(f'#filters a[href="#/{view}"]') for view in ["active", "completed", ""] * 3]
    return [*steps, expect("#todo-list li.completed:nth-child(30)")]


def django(site: str) -> list[Step]:
    """29 actions and 17 page loads: logs in, adds five groups, finds them and deletes them."""
    steps = [visit(f"{site}/admin/login/?next=/admin/"), change("#id_username", "admin"), change("#id_password", "fixture-Pw-5820")]
    steps += [follow("input[type=submit]"), follow(".model-group a.addlink")]
    for number in range(1, 6):
        steps += [change("#id_name", f"team {number}"), follow("input[name=_save]"), follow(".object-tools a.addlink")]
    steps += [follow("#nav-sidebar .model-group th a"), change("#searchbar", "team"), follow("#changelist-search input[type=submit]")]
    steps += [expect("#searchbar[value=team]"), click("#action-toggle"), change("select[name=action]", "delete_selected")]
    return [*steps, follow("button[name=index]"), follow("#content input[type=submit]"), expect(".messagelist .success")]


def sqlite_web(site: str) -> list[Step]:
    """31 actions and 19 page loads: creates a table, adds columns and rows, queries it and drops it."""
    steps = [visit(site), click("#createTableButton"), change("input[name=table_name]", "parts"), follow(".dropdown-menu.show button[type=submit]")]
    steps += [follow('.nav-tabs .nav-link[href="/parts/"]')]
    for column in ["label", "shelf"]:
        steps += [follow('a[href$="/add-column/"]'), change("#id_name", column), change("#id_type", "TEXT"), follow("form.form button[type=submit]")]
    for number in range(1, 4):
        steps += [follow('.nav-link[href$="/insert/"]'), change("#id_label", f"bolt {number}"), change("#id_shelf", "top")]
        steps += [follow("form[role=form] button[type=submit]")]
    steps += [follow('.nav-link[href="/parts/query/"]'), follow("#query-form .btn-primary"), expect("table tbody tr:nth-child(3)")]
    return [*steps, follow('.nav-link[href$="/drop/"]'), follow("form.form .btn-danger"), expect(".alert-success")]
