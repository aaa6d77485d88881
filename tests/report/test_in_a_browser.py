from pathlib import Path

import pytest

from jpdebug.lessons.lesson_file import open_lesson
from tests.support.browser import chromium, emulate

LEFT, RIGHT = "\ue012", "\ue014"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, cli):
    def visit(command, anchor="", size=(1280, 800), **files):
        Path("page.html").write_text(cli(command, "--format html", **files).out)
        emulate(browser, *size)
        browser.get(Path("page.html").resolve().as_uri() + anchor)

    yield visit
    assert browser.get_log("browser") == []  # where an error, or a breach of the page's policy, would be


def find(browser, selector):
    return browser.find_element("css selector", selector)


def seen(browser):
    return browser.execute_script("return document.body.innerText")


def press(browser, *keys):
    find(browser, "body").send_keys(*keys)


def test_stepping_by_key_button_and_link(browser, visit):
    visit("demo env-var")
    assert "op 6 removes DB_PASSWORD" in seen(browser) and "was index 3" in seen(browser)
    assert "It shifts CACHE_URL from index 4 to 3" in seen(browser) and "Timeline of" in seen(browser)
    press(browser, RIGHT)
    assert browser.current_url.endswith("#op-7") and "op 6 removes" not in seen(browser)
    press(browser, LEFT, LEFT)
    find(browser, "#back").click()
    assert find(browser, "#place").text == "Op 4"
    find(browser, '.ops [href="#op-3"]').click()
    browser.refresh()
    assert "Op 3 removes DEBUG" in seen(browser)
    find(browser, "#finding").click()
    assert find(browser, ".ops .cause").get_attribute("hash") == "#op-3"
    emulate(browser, 800, 1100, "dark", "print")
    assert "Op 3 removes DEBUG" in seen(browser) and "Op 6 removes" in seen(browser)
    assert find(browser, "body").value_of_css_property("color") == "rgba(34, 38, 58, 1)"


def test_a_phone_steps_by_touch_and_never_scrolls_sideways(browser, visit):
    visit("demo env-var", "#op-5", size=(360, 740))
    for kind, points in (
        ("touchStart", [{"x": 300, "y": 300}]),
        ("touchMove", [{"x": 80, "y": 310}]),
        ("touchEnd", []),
    ):
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert find(browser, "#place").text == "Op 6"
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360


def test_a_lesson_asks_before_it_reveals(browser, visit):
    first, second = open_lesson("insert").questions[:2]
    wrong = next(index for index, choice in enumerate(first.choices) if not choice.is_right)

    def is_told(choice):
        return " ".join(choice.why.split()) in " ".join(seen(browser).split())

    visit("learn insert")
    assert not any(map(is_told, first.choices)) and "AFTER" not in seen(browser)
    browser.find_elements("css selector", "#question-1 button")[wrong].click()
    assert "Not quite" in seen(browser) and is_told(first.choices[wrong]) and is_told(first.right)
    assert find(browser, "#question-1 .reveal .trees").is_displayed()
    find(browser, "#forward").click()
    assert not is_told(second.right)
    press(browser, str(second.choices.index(second.right) + 1))
    assert is_told(second.right) and "Not quite" not in seen(browser)
    marks = [link.get_attribute("class") for link in browser.find_elements("css selector", ".ops a")[:2]]
    assert marks == ["was-wrong", "was-right"]


def test_input_stays_text(browser, visit, cli):
    odd = '</script><!--<img src=x>"\u202e\x1b'
    patch = [{"op": "add", "path": "/l/0", "value": odd}, {"op": "add", "path": "/<b>", "value": odd}]
    case = {"jpdebug": 1, "title": odd, "story": odd, "link": "javascript:void(0)", "doc": {"l": [odd], odd: 1}}
    visit("trace case", case={**case, "patch": patch})
    assert browser.find_elements("css selector", "img, b, a:not([href^='#'])") == []
    assert browser.title == find(browser, "h1").text == r'</script><!--<img src=x>"\u202e\x1b'
    assert "javascript:void(0)" in seen(browser)
    assert not {"\u202e", "\x1b"} & set(Path("page.html").read_text())
    assert cli("apply page.html").json == cli("apply case").json


def test_a_question_on_the_whole_patch_opens_into_its_steps(browser, visit):
    visit("learn positions")
    press(browser, "1")
    assert 'Op 1 removes "b"' not in seen(browser)
    press(browser, "]")
    assert 'Op 1 removes "b"' in seen(browser)
