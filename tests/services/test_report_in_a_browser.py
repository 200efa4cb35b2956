import pytest
from playwright.sync_api import expect

from tests.helpers import HOSTILE, customers


@pytest.fixture
def result(project):
    frame = customers(1500).replace({"north": HOSTILE, "no": f"no {HOSTILE}"})
    project.run(frame)
    return project.run(data={"ignore": ["usage"]}, rules=[{"metric": "recall", "min": 0.9, "by": "region"}])


def test_the_slider_moves_the_matrix_with_no_error_and_no_request(page, result):
    page.goto(f"file://{result['report']}")
    expect(page.locator("h1")).to_be_in_viewport()
    expect(page.locator(".findings tbody tr").first).to_be_in_viewport()
    for name in ("tp", "fp", "tn", "fn"):
        expect(page.locator(f"[data-show={name}]")).to_have_text(str(result["metrics"][name]["value"]))
    page.get_by_role("slider").press("Home")
    expect(page.locator("[data-show=recall]")).to_have_text("1.000")
    expect(page.locator("[data-show=tn]")).to_have_text("0")
    expect(page.get_by_role("rowheader", name=f"region = {HOSTILE}")).to_be_visible()
    assert page.errors == page.outside == []


def test_it_reads_on_a_phone_with_scripts_off(browser, result):
    page = browser.new_page(java_script_enabled=False, viewport={"width": 375, "height": 700})
    page.goto(f"file://{result['report']}")
    expect(page.locator("h1")).to_have_text("Rejected")
    expect(page.get_by_role("img", name="Recall against False positive rate")).to_be_visible()
    expect(page.locator("#explore")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
