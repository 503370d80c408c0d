"""The page in headless Chromium, with the network switched off."""

import os
import shutil
import warnings

import numpy as np
import pytest
from test_explain import KINDS

import fuzzydsl
from fuzzydsl.files import shipped

webdriver = pytest.importorskip("selenium.webdriver")
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --window-size=1100,900"""
NAMES = ["</script><img src=x onerror=document.title=1>", "<!--<script> $x^$ {{ 7 }}", "\"'><b id=bad>&amp;\\ 温度"]
UNIT = "</style></svg><script>document.title=2</script>"
HOSTILE = """# <h1 id=bad>
model `{0}`
input `{0}` in [0, 1] (unit = "{unit}", outside = error) {{ `{1}` = ramp(1, 0); `{2}` = ramp(0, 1) }}
input `{1}` in {{`{0}`, `{2}`}}
output `{2}` in {{`{0}`, `{1}`}}
output y (unit = "{unit}")
rules {{
  if `{0}` is `{1}` then `{2}` is `{0}` and y = 2 * `{0}`
  if `{0}` is `{2}` and `{1}` is `{2}` then `{2}` is `{1}` and y = 7
}}""".format(*NAMES, unit=UNIT)


@pytest.fixture(scope="module")
def browser():
    paths = [shutil.which(name) for name in ("chromium", "chromedriver")]
    if not all(paths):
        pytest.skip("Chromium and its driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = paths[0]
    for flag in FLAGS.split() + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(paths[1])) as driver:
        driver.set_network_conditions(offline=True, latency=0, throughput=0)
        yield driver


@pytest.fixture
def show(browser, tmp_path):
    def opened(model):
        model.report(path := tmp_path / "page.html")
        browser.get(path.as_uri())
        return lambda selector: browser.find_elements("css selector", selector)

    yield opened
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def drag(browser, slider, pixels):
    webdriver.ActionChains(browser, duration=0).scroll_to_element(slider).perform()
    webdriver.ActionChains(browser, duration=0).move_to_element_with_offset(slider, pixels, 0).click().perform()


@pytest.mark.parametrize("kind", ["talc", "hierarchy", "type-2 scores"])
def test_moving_a_slider_shows_the_librarys_prediction(browser, show, kind):
    path = shipped("specs").parent / "generated" / "talc_hm_pso.trained.fuzzy"
    model = fuzzydsl.parse(KINDS[kind]) if kind in KINDS else fuzzydsl.load(path)
    find, rows = show(model), set()
    for slider, pixels in zip(find("[type=range]")[:2], (-90, 70), strict=True):
        drag(browser, slider, pixels)
        rows.add(row := tuple(float(field.get_property("value")) for field in find(".reading")))
        with warnings.catch_warnings(action="ignore"):
            expected, found = model(*row), model.explain(*row)
        (output,) = find("output")
        if model.probabilities:
            assert output.text == expected
            assert [cell.text for cell in find(".odds b")] == [f"{p:.1%}" for p in model.predict_proba([row])[0]]
        else:
            assert float(output.get_attribute("data-value")) == pytest.approx(expected, rel=1e-12)
            assert float(output.text) == pytest.approx(expected, rel=1e-4)
        lines = [[cell.text for cell in line.find_elements("css selector", ".n")] for line in find("#firing tr")]
        assert lines
        np.testing.assert_allclose(
            [float(strength) for _, strength in lines], [found.rules[int(n) - 1].strength for n, _ in lines], rtol=5e-3
        )
    assert len(rows) == 2


def test_hostile_names_and_units_stay_text(browser, show):
    model = fuzzydsl.parse(HOSTILE)
    find = show(model)
    assert (browser.title, find("h1")[0].text) == (NAMES[0], NAMES[0])
    assert (len(find("script")), len(find("h1")), find("img, #bad")) == (2, 1, [])
    assert [label.text for label in find("label")] == [f"{NAMES[0]} {UNIT}", NAMES[1]]
    assert NAMES[1] in [text.get_property("textContent") for text in find("#terms svg text")]
    find("option")[1].click()
    find("[type=range]")[0].send_keys(webdriver.Keys.END)
    assert find("output")[0].text == NAMES[1] == model(float(find(".reading")[0].get_property("value")), NAMES[2])[0]
    find(".reading")[0].clear()
    find(".reading")[0].send_keys("3")
    assert "outside its range" in find("#status")[0].text
    assert [output.text for output in find("output")] == ["no result"] * 2


def test_an_unfamiliar_row_is_flagged(show):
    a, noise = np.random.default_rng(0).random((2, 200))
    spec = fuzzydsl.parse("input a, b; output y; train { partition grid(terms = 2, family = gaussian) }")
    model = fuzzydsl.train(spec, {"a": a, "b": a + noise / 20, "y": a * a}).model
    find = show(model)
    assert find("#status")[0].text == ""
    for field, value in zip(find(".reading"), ("0.1", "0.9"), strict=True):
        field.clear()
        field.send_keys(value)
    assert "from all training rows" in find("#status")[0].text
    assert [model.explain(0.1, b).flags["unfamiliar"] for b in (0.9, 0.12)] == [True, False]
