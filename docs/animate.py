"""A swarm's first and last episodes side by side, as a GIF: `animate.py RUN [GIF]`.

The report's own player draws the frames, so this needs Playwright, and Chromium on PATH.
"""

import io
import shutil
import sys
from base64 import b64decode
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from geese_swarm.core.errors import UserError, exits_cleanly
from geese_swarm.reporting.report.page import write_report

DEMO = Path(__file__).with_name("demo.gif")
FRAMES, FRAME_MS, LAST_FRAME_MS, COLOURS = 120, 80, 1500, 128
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]

DRAW = """async (count) => {
  const [SIDE, TOP, BOTTOM] = [350, 26, 24];
  const replay = await unpack(document.querySelector(".replay script").textContent);
  const canvas = (width, height) => Object.assign(element("canvas", ""), { width, height });
  const [panel, sheet] = [canvas(SIDE, SIDE), canvas(2 * SIDE, TOP + SIDE + BOTTOM)];
  const pen = sheet.getContext("2d");
  const write = (text, x, y, font, textAlign = "left") => {
    Object.assign(pen, { font: `${font} sans-serif`, textAlign, fillStyle: replay.colours.ink });
    pen.fillText(text, x, y);
    return pen.measureText(text).width;
  };
  const whole = Math.floor((replay.frames.at(-1).tick + replay.stride) / replay.episode_ticks);
  const episodes = [0, Math.max(whole - 1, 0)];
  const scale = (SIDE - 16) / Math.max(replay.width, replay.height);
  const legend = [...replay.kinds.map(({ name, colour }) => [name, colour]),
    ["genome adopted", replay.colours.exchange]];

  return Array.from({ length: count }, (_, step) => {
    pen.fillStyle = "white";
    pen.fillRect(0, 0, sheet.width, sheet.height);
    episodes.forEach((episode, side) => {
      const tick = episode * replay.episode_ticks + ((step + 1) / count) * replay.episode_ticks - 1;
      const index = Math.max(lastBy(replay.frames, tick), 0);
      const robots = robotsIn(replay, replay.frames[index]);
      for (const robot of robots.values()) robot.colour = replay.states[robot.state][1];
      drawArena(panel, scale, replay, index, robots, null, replay.episode_ticks / 20);
      pen.drawImage(panel, side * SIDE, TOP);
      write(`Episode ${episode + 1}`, side * SIDE + 8, TOP - 3, "bold 15px");
      write(`score ${replay.frames[index].score}`, (side + 1) * SIDE - 8, TOP - 3, "15px", "right");
    });
    let x = 8;
    for (const [name, colour] of legend) {
      pen.fillStyle = colour;
      pen.fillRect(x, sheet.height - 19, 10, 10);
      x += 30 + write(name, x + 15, sheet.height - 10, "12px");
    }
    return sheet.toDataURL().split(",")[1];
  });
}"""


def frames_of(report: Path) -> list[Image.Image]:
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.goto(report.as_uri())
        pictures = page.evaluate(DRAW, FRAMES)
    return [Image.open(io.BytesIO(b64decode(picture))).convert("RGB") for picture in pictures]


def save(frames: list[Image.Image], gif: Path) -> None:
    """With one palette and no dithering, so that only what moves is stored again."""
    samples = frames[:: len(frames) // 30]
    width, height = frames[0].size
    strip = Image.new("RGB", (width, height * len(samples)))
    for number, frame in enumerate(samples):
        strip.paste(frame, (0, number * height))
    palette = strip.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
    first.save(gif, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def main(run: Path, gif: Path = DEMO) -> None:
    if not (run / "bag").is_dir():
        raise UserError(f"{run}: not the folder of a recorded swarm")
    save(frames_of(write_report([run])), gif)
    print(f"{gif}: {gif.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with exits_cleanly():
        main(*map(Path, sys.argv[1:]))
