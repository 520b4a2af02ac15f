import shutil

import pytest
from playwright.sync_api import sync_playwright

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_report_loads_offline_escapes_markup_and_filters_rows(run_command, write_rows, tmp_path):
    rows_path = write_rows(
        {"heard": "send me a rhodo dendron", "said": "send me a rhododendron", "environment": {"scene": MARKUP}},
        {"id": MARKUP, "heard": "can I order a wisterya", "said": "can I order a wisterya"},
        {"heard": "cancel my order", "said": "cancel my order"},
    )
    assert run_command("evaluate", rows_path, "--report", tmp_path / "report.html")[0] == 0
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page, requested_urls = browser.new_page(offline=True), []
        page.on("request", lambda request: requested_urls.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        verdicts = page.locator("#changes tr:visible td:first-child")
        assert "1 got better and 1 worse" in page.inner_text("h1")
        assert page.locator(".bar").count() == 5
        assert verdicts.all_inner_texts() == ["spoiled", "fixed"]
        assert page.locator("#changes del").all_inner_texts() == ["wisterya", "rhodo dendron"]
        assert page.inner_text("body").count(MARKUP) == 2
        page.fill("#search", "RHODO")
        assert verdicts.all_inner_texts() == ["fixed"]
        page.fill("#search", "")
        page.select_option("#verdict", "spoiled")
        assert verdicts.all_inner_texts() == ["spoiled"]
        assert requested_urls == [page.url]


@pytest.mark.parametrize(
    ("labels", "expected_text"),
    [
        ({"said": "send me a rhododendron"}, "Said: send me a rhododendron"),
        ({"intent": "order", "entities": [{"entity": "plant", "value": "aster"}]}, "Expected: order, aster"),
    ],
)
def test_changed_row_shows_reference_or_labels(run_command, write_rows, tmp_path, labels, expected_text):
    rows_path = write_rows({"heard": "send me a rhodo dendron"} | labels)
    assert run_command("evaluate", rows_path, "--report", tmp_path / "report.html")[0] == 0
    assert expected_text in (tmp_path / "report.html").read_text(encoding="utf-8")
