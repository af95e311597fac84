"""The report, in a real browser."""

import io
import json
import re
import shutil
import subprocess
import sys
from base64 import b64decode
from collections import Counter
from itertools import combinations
from xml.etree import ElementTree

import pytest
from PIL import Image
from recordings import EVENTS, MARKUP, ROBOTS, place_at, program_at, write_swarm
from support import ROOT, rows

from geese_swarm.config import load_config
from geese_swarm.experiments.evolve import evolve
from geese_swarm.reporting.report.diagram import state_diagram
from geese_swarm.reporting.report.page import write_report

SIDES = ("left", "right"), ("top", "bottom")
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no Chromium on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test if the page has an error or asks for any other file."""
    page = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)
    page.set_default_timeout(120_000)
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", faults.append)

    def open_report(report):
        page.on(
            "request",
            lambda asked: (
                asked.url.startswith((report.as_uri(), "blob:", "data:")) or faults.append(asked)
            ),
        )
        page.goto(report.as_uri())
        page.locator(".replay:not(.ready)").first.wait_for(state="detached")
        return page

    yield open_report
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def evolved(tmp_path_factory):
    root = tmp_path_factory.mktemp("evolved")
    runs = {
        "strong": ("santa_fe", {"algorithm": "ge", "budget": 4000, "runs": 6}),
        "weak": ("santa_fe", {"algorithm": "random", "budget": 20, "runs": 6}),
        "flock": ("flocking", {"algorithm": "ge", "budget": 20, "task.ticks": 20}),
    }
    for name, (preset, changes) in runs.items():
        evolve(load_config(preset, changes | {"prune": 0}), root / name)
    write_report([root / name for name in runs])
    return root


def part(page, name):
    return page.locator(f"[data-part={name}]")


def on_canvas(page, x, y):
    box = part(page, "canvas").bounding_box()
    scale = (min(box["width"], box["height"]) - 20) / 8
    return {"x": box["width"] / 2 + x * scale, "y": box["height"] / 2 - y * scale}


def test_a_click_on_a_robot_shows_the_program_that_it_ran_then(visit, swarm):
    page = visit(swarm / "report.html")
    for robot, tick in (1, 39), (1, 40), (2, 250), (0, 5):
        part(page, "slider").fill(str(tick))
        part(page, "canvas").click(position=on_canvas(page, *place_at(robot, tick)[:2]))
        assert part(page, "program").text_content() == program_at(robot, tick)
        assert (f"Genes from {ROBOTS[robot - 1]}" in part(page, "origin").inner_text()) == (
            tick > 5
        )


def test_a_click_on_a_robot_shows_its_own_map_and_model(visit, swarm):
    page = visit(swarm / "report.html")
    for robot, tick, found in (1, 290, True), (0, 290, False), (1, 270, False):
        part(page, "slider").fill(str(tick))
        part(page, "canvas").click(position=on_canvas(page, *place_at(robot, tick)[:2]))
        url = part(page, "canvas").evaluate("canvas => canvas.toDataURL()")
        with Image.open(io.BytesIO(b64decode(url.partition(",")[2]))) as picture:
            pixel = picture.getpixel((*on_canvas(page, 2, -2).values(),))
        assert (pixel == (0xE6, 0x19, 0x4B, 0xFF)) == found
        assert ("Its model: 1 cell of wall" in part(page, "origin").inner_text()) == found


def test_a_robot_is_drawn_where_it_was_in_the_colour_of_its_state(visit, swarm):
    page = visit(swarm / "report.html")
    part(page, "slider").fill("130")
    x, y, _ = place_at(1, 130)
    pixel = part(page, "canvas").evaluate(
        "(canvas, at) => [...canvas.getContext('2d').getImageData(at.x, at.y, 1, 1).data]",
        on_canvas(page, x + 0.03, y + 0.06),
    )
    assert pixel == pytest.approx([0xD5, 0x5E, 0x00, 0xFF], abs=30)
    url = part(page, "canvas").evaluate("canvas => canvas.toDataURL()")
    with Image.open(io.BytesIO(b64decode(url.partition(",")[2]))) as picture:
        corner, above = (
            picture.getpixel((*on_canvas(page, -0.3, y).values(),)) for y in (-1.3, -1.1)
        )
    assert corner[0] - corner[1] > 50 > above[0] - above[1]  # a red zone that is a box
    assert part(page, "legend").inner_text().split()[:2] == ["randwalk1", "tosource1"]


def test_it_plays_pauses_and_stops_at_the_end(visit, swarm):
    page = visit(swarm / "report.html")
    part(page, "speed").select_option("0.5")
    part(page, "play").click()
    part(page, "clock").filter(has_not_text="tick 0").wait_for()
    page.get_by_role("button", name="Pause").click()
    paused = part(page, "slider").input_value()
    page.evaluate("new Promise(done => setTimeout(done, 600))")  # longer than a tick at this speed
    assert part(page, "slider").input_value() == paused != "299"

    part(page, "speed").select_option("128")
    part(page, "play").click()
    page.get_by_role("button", name="Play").wait_for()
    assert part(page, "clock").inner_text() == "tick 299"


def test_names_from_users_files_stay_text(visit, swarm):
    page = visit(swarm / "report.html")
    assert page.locator("h1").inner_text() == MARKUP
    assert MARKUP in part(page, "things").inner_text()
    assert page.locator("img[onerror]").count() == 0
    assert rows(swarm / "report" / "robots.csv")[2]["name"] == f"'={MARKUP}"
    donors = ElementTree.parse(swarm / "report" / "figures" / "donors.svg")
    assert any(text.startswith("=<img") for text in donors.getroot().itertext())


def test_every_figure_shows(visit, swarm):
    page = visit(swarm / "report.html")
    drawn = page.locator("figure img").evaluate_all("all => all.map(each => each.naturalWidth > 0)")
    assert drawn == [True] * 7


@pytest.mark.parametrize(("width", "height"), [(360, 640), (640, 360), (844, 390), (1280, 600)])
def test_on_a_small_screen_play_the_slider_and_a_clicked_program_are_in_sight(
    visit, swarm, width, height
):
    def in_sight(name, pixels):
        box = part(page, name).bounding_box()
        return min(box["y"] + box["height"], height) - max(box["y"], 0) >= pixels

    page = visit(swarm / "report.html")
    page.set_viewport_size({"width": width, "height": height})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert in_sight("play", 32)
    assert part(page, "slider").bounding_box()["width"] >= 200
    part(page, "canvas").click(position=on_canvas(page, *place_at(1, 0)[:2]))
    assert part(page, "program").text_content() == program_at(1, 0)
    assert in_sight("program", 80) and in_sight("canvas", 150) and in_sight("origin", 18)
    if height < 500:  # a phone shows no scroll bar
        assert page.locator(".panel").evaluate("it => it.scrollHeight <= it.clientHeight")


def test_a_zoom_follows_the_chosen_robot_until_the_view_is_dragged(visit, swarm):
    def colour_at(right):
        url = part(page, "canvas").evaluate("canvas => canvas.toDataURL()")
        with Image.open(io.BytesIO(b64decode(url.partition(",")[2]))) as picture:
            return list(picture.getpixel((picture.width // 2 + right, picture.height // 2 - 45)))

    page = visit(swarm / "report.html")
    part(page, "robot").select_option("robot_1")
    part(page, "zoom").select_option("8")
    part(page, "slider").fill("130")
    robot = pytest.approx([0xD5, 0x5E, 0x00, 0xFF], abs=5)
    assert colour_at(0) == robot != colour_at(200)
    ends = {"source_position": {"x": 100, "y": 100}, "target_position": {"x": 300, "y": 100}}
    part(page, "canvas").drag_to(part(page, "canvas"), **ends)
    assert colour_at(200) == robot != colour_at(0)


def test_every_adoption_can_be_seen_and_downloaded_under_the_runs_name(visit, tmp_path):
    folder = write_swarm(tmp_path / "long", 2400)
    page, table = visit(write_report([folder])), rows(folder / "report" / "adoptions.csv")
    cells = page.locator(".adoptions tbody td")
    cells.first.wait_for()
    assert cells.all_text_contents()[5:10] == ["20", "robot_1", "robot_0", "21", program_at(1, 20)]
    listing = page.locator(".adoptions .tall")
    listing.evaluate("it => { it.scrollTop = 500 }")
    page.get_by_label("Page").press("End")
    assert listing.evaluate("it => it.scrollTop") == 0
    assert page.locator(".adoptions output").inner_text() == "301 to 357 of 357"
    assert cells.last.text_content() == table[-1]["program"]
    with page.expect_download() as download:
        page.get_by_role("link", name="adoptions.csv").click()
    assert rows(download.value.path()) == table
    names = page.locator("a[download]").evaluate_all("all => all.map(each => each.download)")
    assert all(name.startswith(f"{tmp_path.name}-long-") for name in names)


def test_predictions_events_and_corrections_stand_beside_the_live_score(visit, tmp_path):
    episodes = [
        {"score": 30, "predicted": 31},
        {"score": 2, "predicted": 32, "events": ["signal_range 0"]},
        {"score": 25, "predicted": 24},
    ]
    folder = write_swarm(tmp_path / "run", 300, events=EVENTS, episodes=episodes)
    page = visit(write_report([folder]))
    assert (
        "At tick 100: signal_range 0. At tick 250: robot_1 fails. Live, the swarm scored 30 before "
        "(episode 1), 2 at its lowest (episode 2) and 25 at the end (episode 3)."
        in page.locator(".verdict").inner_text()
    )
    part(page, "slider").fill("120")
    assert part(page, "outlook").inner_text().split() == (
        ["(32", "predicted", "by", "its", "end)", "Since", "tick", "100:", "signal_range", "0."]
    )
    assert page.locator(".models figure").count() == 1
    for name in "episodes", "model-signal_range":
        words = set(ElementTree.parse(folder / f"report/figures/{name}.svg").getroot().itertext())
        assert {"signal_range 0", "robot_1 fails"} <= words
        assert words & {"Predicted", "The simulation"}
    corrected = rows(folder / "report/models.csv")
    assert [list(row.values()) for row in corrected if row["robot"] == "robot_0"] == [
        ["140", "robot_0", "signal_range", "0", "corrected"],
        ["260", "robot_0", "signal_range", str(load_config("demo").task.signal_range), "undone"],
    ]
    assert [row["change"] for row in corrected if row["robot"] == "robot_1"] == ["corrected"]
    assert "robot_0\t140\t260" in page.locator(".models table").inner_text()


def test_a_turned_map_far_from_the_origin_is_drawn_under_the_right_places(visit, tmp_path):
    floor = Image.new("L", (120, 120), 254)
    floor.paste(0, (0, 0, 30, 60))  # the image's upper left, which the turn makes the lower left
    floor.save(tmp_path / "room.png")
    (tmp_path / "room.yaml").write_text(
        "{image: room.png, resolution: 0.05, origin: [26, 10, 1.5707963], negate: 0, "
        "occupied_thresh: 0.65, free_thresh: 0.2}"
    )
    world = {"map": str(tmp_path / "room.yaml"), "nest": [24, 14], "ticks": 20, "agents": 3}
    changes = {"task": world | {"sources": [{"at": [24, 11]}]}, "budget": 50, "prune": 0}
    evolve(load_config("demo", changes), tmp_path / "run")
    (tmp_path / "room.png").unlink()
    page = visit(write_report([tmp_path / "run"]))
    url = part(page, "canvas").evaluate("canvas => canvas.toDataURL()")
    with Image.open(io.BytesIO(b64decode(url.partition(",")[2]))) as picture:
        scale, (across, down) = (min(picture.size) - 20) / 6.1, picture.size
        wall, free, source = (
            picture.getpixel((across / 2 + (x - 23) * scale, down / 2 - (y - 13) * scale))[:3]
            for x, y in [(22.5, 11.2), (21.2, 12.3), (24.1, 11.1)]
        )
    assert "wall" in part(page, "things").inner_text()
    assert (wall, free) == ((0x6B, 0x76, 0x86), (0xFB, 0xFC, 0xFD))
    assert source == pytest.approx((0xF4, 0xC8, 0x43), abs=8)


def test_the_headline_says_whether_it_learned_and_against_what(visit, evolved):
    page = visit(evolved / "strong" / "report.html")
    outcome, strong, weak, flock = page.locator(".verdict").all_inner_texts()
    assert re.fullmatch(
        r"strong \(ge\) has the best mean held-out score, [\d.]+; it is significantly better than "
        r"weak \(random\) \([\d.]+, on another budget\)\.",
        outcome,
    )
    assert re.fullmatch(
        r"It (learned|did not clearly beat random search): the champion scores \d+ units of food, "
        r"where the best of \d random searches, each with as many simulations, finds \d+\. "
        r"Higher is better\.",
        strong,
    )
    ours, theirs = map(int, re.findall(r"(?:scores|finds) (\d+)", strong))
    assert strong.startswith("It learned") == (ours > theirs)
    assert weak.startswith("Nothing evolved: the best program of random search")
    assert flock.startswith("The run ended with its first generation")
    assert flock.endswith("Lower is better.")


def test_without_a_bag_the_champion_is_replayed(visit, evolved):
    page = visit(evolved / "strong" / "report.html")
    for number, name in (1, "strong"), (3, "flock"):
        section = page.locator(f"#folder-{number}")
        champion = json.loads((evolved / name / "champion.json").read_text())
        part(section, "slider").press("End")
        assert part(section, "program").text_content() == champion["programs"][0]
        assert section.locator(".sentences li").count()
        if name == "strong":
            assert float(part(section, "score").inner_text()) == champion["held_out"]


def test_rules_that_are_worth_nothing_are_grey(visit, tmp_path):
    folder = write_swarm(tmp_path / "run", 1)
    (folder / "config.yaml").write_text("extends: demo")
    champion = json.loads((folder / "champion.json").read_text())
    carry = "in randwalk if has_food do 1.0 tonest;"
    champion |= {"programs": [f"in dropcues do 1.0 tonest;\n{carry}"], "held_out_episodes": 20}
    (folder / "champion.json").write_text(json.dumps(champion))
    page = visit(write_report([folder], baseline=0))
    for rules in page.locator(".sentences li"), page.locator(".explanation tbody tr"):
        idle, useful = rules.evaluate_all("all => all.map(each => getComputedStyle(each).color)")[
            :2
        ]
        assert (idle, useful) == ("rgb(138, 148, 161)", "rgb(28, 36, 48)")
    assert rows(folder / "report" / "explanation.csv")[2]["name"] == carry
    page.set_viewport_size({"width": 360, "height": 640})
    hidden = "all => all.map(each => each.scrollWidth - each.clientWidth)"
    assert not any(page.locator(".explanation .scroll").evaluate_all(hidden))


def test_folders_are_tested_against_those_of_their_own_world(visit, evolved):
    page = visit(evolved / "strong" / "report.html")
    tests = page.locator("table.tests").inner_text()
    assert "strong (ge) is better" in tests
    assert "flock" not in tests
    budgets = rows(evolved / "strong" / "report" / "comparison" / "comparison.csv")
    assert [float(row["simulations"]) for row in budgets] == [4000, 20, 20]
    with page.expect_download() as download:
        page.get_by_role("link", name="comparison.csv").click()
    assert rows(download.value.path()) == budgets


def test_the_state_diagram_s_labels_do_not_overlap(browser):
    states = [f"moving away from the zone number {number}" for number in range(9)]
    moves = Counter({(a, b): 1 + 97 * a * b for a in range(9) for b in range(9) if (a + b) % 3})
    page = browser.new_page()
    page.set_content(state_diagram(states, moves, 1))
    boxes = page.locator("g:has(> text)").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().toJSON())"
    )
    page.close()
    assert len(boxes) == len(states) + sum(a != b for a, b in moves)
    for a, b in combinations(boxes, 2):
        gaps = (max(a[low], b[low]) - min(a[high], b[high]) for low, high in SIDES)
        assert max(gaps) >= 0


def test_a_run_that_was_cut_off_is_shown_as_far_as_it_got(visit, tmp_path):
    folder = write_swarm(tmp_path / "run", 400)
    (folder / "champion.json").unlink()
    (folder / "bag" / "metadata.yaml").unlink()
    (file,) = folder.glob("bag/*.mcap")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    page = visit(write_report([folder]))
    assert part(page, "slider").get_attribute("max") in ("99", "199")
    assert "before it had a champion" in page.locator(".champion").inner_text()


@pytest.mark.slow
def test_the_readmes_animation_can_be_made_from_a_run(browser, tmp_path):
    folder, gif = write_swarm(tmp_path / "run", 200), tmp_path / "run.gif"
    subprocess.run([sys.executable, ROOT / "docs" / "animate.py", folder, gif], check=True)
    with Image.open(gif) as animation:
        assert animation.n_frames >= 100  # only frames that differ are stored
