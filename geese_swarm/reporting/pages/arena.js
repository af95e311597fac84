"use strict";
// Draws one moment of a replay, in the world's own units, with y upwards.

const TAIL_TICKS = 24;
const MAX_TAIL_POINTS = 20000;
const FOUND_WALL = "#e6194b";

function drawArena(canvas, scale, replay, index, robots, chosen, ticksASecond, camera = { x: 0, y: 0 }) {
  const pen = canvas.getContext("2d");
  pen.resetTransform();
  pen.clearRect(0, 0, canvas.width, canvas.height);
  const zoom = scale * devicePixelRatio;
  pen.setTransform(zoom, 0, 0, -zoom, canvas.width / 2, canvas.height / 2);
  pen.translate(-camera.x, -camera.y);
  pen.lineCap = pen.lineJoin = "round";
  const pixel = 1 / scale;
  const radius = Math.max(replay.robot_radius, 6 * pixel);
  const view = { pen, pixel, radius, replay, index, robots };
  const discs = discsIn(replay, replay.frames[index]).sort(paintingOrder);

  drawFloor(view);
  pen.save();
  pen.beginPath();
  pen.rect(-replay.width / 2, -replay.height / 2, replay.width, replay.height);
  pen.clip();
  for (const disc of discs) if (disc.name !== "load") drawDisc(view, disc);
  drawWalls(view);
  if (chosen) drawFoundWalls(view, chosen);
  drawTails(view);
  pen.restore();
  const lingering = Math.max(Math.min(0.8 * ticksASecond, 30), 4, replay.stride);
  drawAnnouncements(view, lingering / 2);
  for (const robot of robots.values()) drawRobot(view, robot);
  for (const disc of discs) if (disc.name === "load") drawLoad(view, disc);
  drawAdoptions(view, lingering);
  if (chosen && robots.size > 1) {
    circle(pen, chosen, radius + 5 * pixel);
    stroke(pen, replay.colours.ink, 1.5 * pixel);
  }
}

/** What is opaque lies lowest among its size, and what is large lies under what is small. */
function paintingOrder(one, other) {
  const area = ({ radius, halfHeight }) => radius * (halfHeight ?? radius);
  return area(other) - area(one) || other.opacity - one.opacity;
}

function circle(pen, { x, y }, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function segment(pen, from, to) {
  pen.moveTo(from.x, from.y);
  pen.lineTo(to.x, to.y);
}

function fill(pen, colour, opacity = 1) {
  Object.assign(pen, { fillStyle: colour, globalAlpha: opacity }).fill();
}

function stroke(pen, colour, width, opacity = 1) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity }).stroke();
}

/** An arrowhead of about `size`, centred on the place. */
function dart(pen, { x, y }, heading, size) {
  pen.beginPath();
  for (const [ahead, aside] of [[1, 0], [-0.75, 0.7], [-0.35, 0], [-0.75, -0.7]]) {
    const [cos, sin] = [size * Math.cos(heading), size * Math.sin(heading)];
    pen.lineTo(x + ahead * cos - aside * sin, y + ahead * sin + aside * cos);
  }
  pen.closePath();
}

function drawFloor({ pen, pixel, replay }) {
  const { floor, grid } = replay.colours;
  const [right, top] = [replay.width / 2, replay.height / 2];
  const pitch = replay.cells ? 1 : 10 ** Math.floor(Math.log10(Math.max(right, top) / 1.5));
  const first = (edge) => (replay.cells ? -edge : Math.ceil(-edge / pitch) * pitch);
  pen.beginPath();
  pen.rect(-right, -top, replay.width, replay.height);
  fill(pen, floor);
  stroke(pen, "#aab3c0", 2 * pixel);
  pen.beginPath();
  for (let x = first(right); x < right; x += pitch) segment(pen, { x, y: -top }, { x, y: top });
  for (let y = first(top); y < top; y += pitch) segment(pen, { x: -right, y }, { x: right, y });
  stroke(pen, grid, pixel);
}

function drawWalls({ pen, pixel, replay, index }) {
  const walls = replay.walls.findLast(([tick]) => tick <= replay.frames[index].tick)?.[1];
  if (!walls) return;
  const [image, [x, y, yaw], width, height] = walls;
  const far = 2 * (replay.width + replay.height);
  pen.save();
  pen.translate(x - replay.centre[0], y - replay.centre[1]);
  pen.rotate(yaw);
  pen.beginPath(); // all beyond the map is wall
  pen.rect(-far, -far, 2 * far, 2 * far);
  pen.rect(pixel, pixel, width - 2 * pixel, height - 2 * pixel);
  Object.assign(pen, { fillStyle: replay.colours.wall, globalAlpha: 1 }).fill("evenodd");
  pen.imageSmoothingEnabled = width / image.width < pixel; // or a thin wall could vanish
  pen.drawImage(image, 0, 0, width, height);
  pen.restore();
}

function drawFoundWalls({ pen, replay, index }, robot) {
  for (const [x, y, radius] of modelOf(replay, robot.id, replay.frames[index].tick)?.walls ?? []) {
    circle(pen, { x: x - replay.centre[0], y: y - replay.centre[1] }, radius);
    fill(pen, FOUND_WALL);
  }
}

function drawDisc({ pen, pixel, replay }, disc) {
  const { x, y, radius } = disc;
  if (disc.name === "cue") {
    pen.beginPath();
    pen.rect(x - 0.92 * radius, y - 0.92 * radius, 1.84 * radius, 1.84 * radius);
    return fill(pen, disc.colour, disc.opacity);
  }
  pen.beginPath();
  if (disc.halfHeight === null) circle(pen, disc, radius);
  else pen.rect(x - radius, y - disc.halfHeight, 2 * radius, 2 * disc.halfHeight);
  fill(pen, disc.colour, disc.opacity);
  stroke(pen, disc.outline, pixel, Math.min(3 * disc.opacity, 1));
  if (!disc.label || radius < 14 * pixel) return;
  pen.save();
  pen.transform(pixel, 0, 0, -pixel, x, y);
  Object.assign(pen, { font: "600 11px sans-serif", textAlign: "center", fillStyle: disc.label, globalAlpha: 0.8 });
  pen.fillText(disc.name, 0, 4);
  pen.restore();
}

function drawTails({ pen, pixel, replay, index, robots }) {
  const wanted = replay.cells ? index : Math.ceil(TAIL_TICKS / replay.stride);
  const length = Math.min(wanted, index, MAX_TAIL_POINTS / robots.size);
  let later = robots;
  for (let back = 0; back <= length; back++) {
    const frame = replay.frames[index - back];
    if (frame.episode !== replay.frames[index].episode) break;
    const earlier = robotsIn(replay, frame);
    for (const from of earlier.values()) {
      const [to, robot] = [later.get(from.id), robots.get(from.id)];
      if (!to || !robot || !walked(replay, from, to)) continue;
      pen.beginPath();
      segment(pen, from, to);
      pen.lineCap = "butt";
      stroke(pen, robot.colour, 2 * pixel, replay.cells ? 0.6 : 0.45 * (1 - back / (length + 1)));
    }
    later = earlier;
  }
  pen.lineCap = "round";
}

function drawRobot({ pen, pixel, radius, replay }, robot) {
  if (replay.robot_radius) {
    circle(pen, robot, radius);
    fill(pen, robot.colour);
    stroke(pen, "white", pixel);
    dart(pen, robot, robot.heading, 0.62 * radius);
    fill(pen, "white");
  } else {
    dart(pen, robot, robot.heading, 1.25 * radius);
    stroke(pen, "white", 2 * pixel);
    fill(pen, robot.colour);
  }
}

/** On the nose of its carrier, so that it moves as smoothly and hides nothing. */
function drawLoad({ pen, pixel, radius, replay, robots }, disc) {
  const away = (robot) => Math.hypot((robot.from ?? robot).x - disc.x, (robot.from ?? robot).y - disc.y);
  const carrier = [...robots.values()].reduce((a, b) => (away(a) <= away(b) ? a : b));
  const { x, y, heading } = carrier;
  circle(pen, { x: x + radius * Math.cos(heading), y: y + radius * Math.sin(heading) }, 0.55 * radius);
  fill(pen, disc.colour);
  stroke(pen, replay.colours.ink, pixel, 0.7);
}

function drawAnnouncements({ pen, pixel, replay, index, robots }, ticks) {
  const now = replay.frames[index].tick;
  for (let at = index; at >= 0 && now - replay.frames[at].tick < ticks; at--) {
    pen.beginPath();
    for (const sender of replay.frames[at].announcers.map((id) => robots.get(id))) {
      for (const other of sender ? robots.values() : []) {
        const near = Math.hypot(other.x - sender.x, other.y - sender.y) < replay.genome_range;
        if (near) segment(pen, sender, other);
      }
    }
    stroke(pen, replay.colours.heard, pixel, 0.4 * (1 - (now - replay.frames[at].tick) / ticks));
  }
}

function drawAdoptions({ pen, pixel, radius, replay, index, robots }, ticks) {
  const now = replay.frames[index].tick;
  const colour = replay.colours.exchange;
  for (let at = lastBy(replay.changes, now); at >= 0 && now - replay.changes[at].tick < ticks; at--) {
    const { tick, robot, donors } = replay.changes[at];
    const taker = robots.get(robot);
    const opacity = 1 - ((now - tick) / ticks) ** 2;
    for (const donor of donors.map((id) => robots.get(id))) {
      if (!taker || !donor) continue;
      const heading = Math.atan2(taker.y - donor.y, taker.x - donor.x);
      const [cos, sin, gap] = [Math.cos(heading), Math.sin(heading), radius + 7 * pixel];
      const tip = { x: taker.x - gap * cos, y: taker.y - gap * sin };
      pen.beginPath();
      segment(pen, { x: donor.x + radius * cos, y: donor.y + radius * sin }, tip);
      stroke(pen, colour, 1.5 * pixel, opacity);
      dart(pen, tip, heading, 6 * pixel);
      fill(pen, colour, opacity);
    }
  }
}

/** The score through the whole replay, above the slider: it shows where to look. */
function drawStrip(canvas, { frames, events, colours }) {
  const pen = canvas.getContext("2d");
  const highest = frames.reduce((most, frame) => Math.max(most, frame.score), 0);
  const lowest = frames.reduce((least, frame) => Math.min(least, frame.score), 0);
  pen.beginPath();
  pen.moveTo(0, canvas.height);
  frames.forEach(({ score }, index) => {
    const height = (score - lowest) / (highest - lowest || 1);
    pen.lineTo((index / (frames.length - 1 || 1)) * canvas.width, (1 - height) * canvas.height);
  });
  pen.lineTo(canvas.width, canvas.height);
  fill(pen, "#0072b2", 0.25);
  pen.beginPath();
  for (const [tick] of events.filter(([tick]) => tick <= frames.at(-1).tick)) {
    const x = (Math.max(lastBy(frames, tick), 0) / (frames.length - 1 || 1)) * canvas.width;
    segment(pen, { x, y: 0 }, { x, y: canvas.height });
  }
  stroke(pen, colours.ink, 1.5 * devicePixelRatio);
}
