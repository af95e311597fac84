"use strict";
// Plays the replays that report/replay.py packs. Names reach the page through textContent only.

const MARGIN = 10; // pixels round the arena
const SPEEDS = [0.5, 1, 2, 4, 8, 16, 32, 64, 128];
const ZOOMS = [1, 2, 4, 8, 16, 32, 64];
const SECONDS_AN_EPISODE = 20; // at the speed that a replay starts with
const ROBOT_FIELDS = 5; // in a frame: its number, x, y, heading and state
const HEADING_STEPS = 20; // in a radian

function inflated(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

async function unpack(text) {
  const [replay, frames, programs] = await inflated(text).json();
  replay.programs = programs;
  replay.frames = frames.map(([tick, episode, score, robots, discs, announcers]) => (
    { tick, episode, score, robots, discs, announcers }
  ));
  replay.changes = replay.changes.map(([tick, robot, program, donors]) => (
    { tick, robot, program, donors }
  ));
  for (const [, walls] of replay.walls.filter(([, walls]) => walls)) {
    walls[0] = Object.assign(new Image(), { src: walls[0] });
    await walls[0].decode();
  }
  replay.statesSeen = new Set();
  for (const frame of replay.frames) {
    for (let at = ROBOT_FIELDS - 1; at < frame.robots.length; at += ROBOT_FIELDS) replay.statesSeen.add(frame.robots[at]);
  }
  replay.histories = replay.robots.map(() => []);
  for (const change of replay.changes) replay.histories[change.robot].push(change);
  replay.beliefs = replay.robots.map(() => []);
  for (const [robot, tick, text, walls] of replay.models) replay.beliefs[robot].push({ tick, text, walls });
  return replay;
}

function robotsIn(replay, frame) {
  const robots = new Map();
  for (let at = 0; at < frame.robots.length; at += ROBOT_FIELDS) {
    const [id, x, y, heading, state] = frame.robots.slice(at, at + ROBOT_FIELDS);
    robots.set(id, { id, x: x * replay.unit, y: y * replay.unit, heading: heading / HEADING_STEPS, state });
  }
  return robots;
}

function discsIn(replay, frame) {
  const discs = [];
  for (let at = 0; at < frame.discs.length; at += 4) {
    const [x, y, size, halfHeight] = frame.discs.slice(at + 1, at + 5).map((each) => each * replay.unit);
    discs.push({ ...replay.kinds[frame.discs[at]], x, y, radius: Math.abs(size), halfHeight: size < 0 ? halfHeight : null });
    if (size < 0) at++;
  }
  return discs;
}

/** The index of the last item at or before `tick`, or -1. */
function lastBy(items, tick) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].tick <= tick) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** A robot's model at that tick, if it has ever corrected it. */
function modelOf(replay, id, tick) {
  const history = replay.beliefs[id] ?? [];
  return history[lastBy(history, tick)];
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

class Player {
  constructor(root, replays) {
    this.root = root;
    for (const part of root.querySelectorAll("[data-part]")) this[part.dataset.part] = part;
    this.speed.append(...SPEEDS.map((speed) => new Option(`${speed}×`, speed)));
    this.zoom.append(...ZOOMS.map((zoom) => new Option(`Zoom ${zoom}`, zoom)));
    this.source.append(...replays.map((replay, index) => new Option(replay.title, index)));

    this.source.onchange = () => this.load(replays[this.source.value]);
    this.play.onclick = () => this.setPlaying(!this.playing);
    this.slider.oninput = () => this.seek(Number(this.slider.value));
    this.colouring.onchange = () => this.show();
    this.robot.onchange = () => this.follow();
    this.zoom.onchange = () => this.resize();
    this.canvas.onclick = (event) => this.dragged || this.pick(event);
    this.canvas.onpointerdown = ({ offsetX, offsetY }) => {
      [this.grip, this.dragged] = [{ offsetX, offsetY, ...this.camera }, false];
    };
    this.canvas.onpointermove = (event) => this.point(event);
    this.load(replays[0]);
    new ResizeObserver(() => this.resize()).observe(this.canvas);
    root.classList.add("ready");
  }

  load(replay) {
    this.replay = replay;
    this.slider.max = replay.frames.length - 1;
    const wanted = (replay.episode_ticks * replay.period) / SECONDS_AN_EPISODE;
    this.speed.value = SPEEDS.find((speed) => speed >= wanted) ?? SPEEDS.at(-1);
    this.robot.replaceChildren(...replay.robots.map((name, id) => new Option(name, id)));
    const varied = replay.programs.length > 1;
    this.colouring.value = varied && replay.states.length < 2 ? "program" : "state";
    this.colouring.hidden = !varied;
    this.thinned.textContent = replay.stride > 1 ? `One tick in ${replay.stride} is kept.` : "";
    this.canvas.style.aspectRatio = Math.min(Math.max(replay.width / replay.height, 0.8), 2.5);
    [this.at, this.zoom.value, this.panned, this.scale] = [0, 1, null, 1];
    this.setPlaying(false);
    this.resize();
  }

  resize() {
    for (const canvas of [this.canvas, this.strip]) {
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
    }
    const { clientWidth, clientHeight } = this.canvas;
    const { width, height } = this.replay;
    const fit = Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height);
    this.scale = Math.max(fit, 1e-9) * this.zoom.value;
    this.canvas.classList.toggle("zoomed", this.zoom.value > 1);
    drawStrip(this.strip, this.replay);
    this.show();
  }

  setPlaying(playing) {
    this.playing = playing;
    this.play.textContent = playing ? "Pause" : "Play";
    cancelAnimationFrame(this.request);
    if (!playing) return this.seek(Math.floor(this.at));
    const { frames, period } = this.replay;
    const last = frames.length - 1;
    const ticksAFrame = (frames[last].tick - frames[0].tick) / last || 1;
    if (this.at >= last) this.at = 0;
    let before;
    const advance = (now) => {
      const seconds = Math.min(now - (before ?? now), 250) / 1000;
      before = now;
      this.seek(Math.min(this.at + (seconds * this.speed.value) / period / ticksAFrame, last));
      if (this.at >= last) this.setPlaying(false);
      else this.request = requestAnimationFrame(advance);
    };
    this.request = requestAnimationFrame(advance);
  }

  seek(at) {
    this.at = at;
    this.slider.value = Math.floor(at);
    this.show();
  }

  robotAt({ offsetX, offsetY }) {
    const x = this.camera.x + (offsetX - this.canvas.clientWidth / 2) / this.scale;
    const y = this.camera.y + (this.canvas.clientHeight / 2 - offsetY) / this.scale;
    let [nearest, reach] = [null, this.replay.robot_radius + 14 / this.scale];
    for (const robot of this.robots.values()) {
      const distance = Math.hypot(robot.x - x, robot.y - y);
      if (distance < reach) [nearest, reach] = [robot, distance];
    }
    return nearest;
  }

  pick(event) {
    const robot = this.robotAt(event);
    if (!robot) return;
    this.robot.value = robot.id;
    this.follow();
    for (const part of [this.program, this.origin]) part.scrollIntoView({ block: "nearest" });
  }

  follow() {
    this.panned = null;
    this.show();
  }

  /** A drag moves a zoomed view, which then stops following its robot. */
  point(event) {
    this.canvas.style.cursor = this.robotAt(event) ? "pointer" : this.zoom.value > 1 ? "grab" : "";
    if (!event.buttons || !this.grip || this.zoom.value <= 1) return;
    const [right, down] = [event.offsetX - this.grip.offsetX, event.offsetY - this.grip.offsetY];
    this.dragged ||= Math.hypot(right, down) > 5;
    if (!this.dragged) return;
    this.panned = { x: this.grip.x - right / this.scale, y: this.grip.y + down / this.scale };
    this.show();
  }

  /** The middle of the view: as near to `target` as leaves no part of it outside the arena. */
  aimedAt(target) {
    const { width, height } = this.replay;
    const within = (place, side, pixels) => {
      const play = Math.max(side / 2 - (pixels / 2 - MARGIN) / this.scale, 0);
      return Math.min(Math.max(place, -play), play);
    };
    return {
      x: within(target.x, width, this.canvas.clientWidth),
      y: within(target.y, height, this.canvas.clientHeight),
    };
  }

  changeOf(id, tick) {
    const history = this.replay.histories[id] ?? [];
    return history[lastBy(history, tick)];
  }

  show() {
    const { replay } = this;
    const index = Math.floor(this.at);
    const frame = replay.frames[index];
    const byProgram = this.colouring.value === "program";
    this.robots = between(replay, index, this.at - index);
    for (const robot of this.robots.values()) {
      const program = this.changeOf(robot.id, frame.tick)?.program;
      const own = program === undefined ? "#999" : `hsl(${(program * 137.5 + 205) % 360} 62% 46%)`;
      robot.colour = byProgram ? own : replay.states[robot.state][1];
    }
    const chosen = this.robots.get(Number(this.robot.value));
    const ticksASecond = this.speed.value / replay.period;
    this.camera = this.aimedAt(this.panned ?? chosen ?? this.camera ?? { x: 0, y: 0 });
    drawArena(this.canvas, this.scale, replay, index, this.robots, chosen, ticksASecond, this.camera);
    this.clock.textContent = `tick ${frame.tick.toLocaleString("en")}`;
    this.episode.textContent = frame.episode + 1;
    this.score.textContent = frame.score;
    const predicted = replay.predicted[frame.episode] ?? null;
    const event = replay.events.findLast(([tick]) => tick <= frame.tick);
    this.outlook.textContent = (predicted === null ? "" : ` (${Number(predicted.toPrecision(3))} predicted by its end)`)
      + (event ? ` Since tick ${event[0].toLocaleString("en")}: ${event[1]}.` : "");
    this.showLegend(byProgram);
    this.showProgram(chosen, frame.tick);
  }

  showLegend(byProgram) {
    const { replay } = this;
    const entry = (name, colour, count, shape = "") => {
      const item = element("li", name, count === 0 ? "idle" : "");
      item.prepend(element("i", "", shape));
      item.firstChild.style.background = colour;
      item.append(element("b", count ?? ""));
      return item;
    };
    const robots = [...this.robots.values()];
    const inState = (state) => robots.filter((robot) => robot.state === state).length;
    const programs = new Set(robots.map((robot) => robot.colour)).size;
    this.legend.replaceChildren(...(byProgram
      ? [entry("programs", "conic-gradient(#2d85be, #be2d55, #55be2d, #2d85be)", programs)]
      : replay.states.flatMap(([name, colour], state) => (
        replay.statesSeen.has(state) ? [entry(name, colour, inState(state))] : []))));
    const { floor, wall, heard, exchange } = replay.colours;
    const things = replay.kinds.map(({ name, colour, opacity, outline, box }) => {
      const onFloor = (ink, share) => `color-mix(in srgb, ${ink} ${100 * share}%, ${floor})`;
      const item = entry(name, onFloor(colour, opacity), null, box || name === "cue" ? "square" : "");
      item.firstChild.style.border = `1px solid ${onFloor(outline, Math.min(3 * opacity, 1))}`;
      return item;
    });
    if (replay.walls.some(([, image]) => image)) things.push(entry("wall", wall, null, "square"));
    if (replay.models.some(([, , , walls]) => walls.length)) things.push(entry("wall that the chosen robot has found", FOUND_WALL, null));
    if (replay.genome_range) things.push(entry("genome heard", heard, null, "line"));
    if (replay.genome_range) things.push(entry("genome adopted", exchange, null, "line"));
    this.things.replaceChildren(...things);
  }

  showProgram(robot, tick) {
    const { replay } = this;
    const change = this.changeOf(Number(this.robot.value), tick);
    const text = change ? replay.programs[change.program] : "";
    const facts = [robot ? `State: ${replay.states[robot.state][0]}.` : "Not in the arena now."];
    if (!change) facts.push("It has no program yet.");
    else if (change.tick > 0) facts.push(`Running this since tick ${change.tick.toLocaleString("en")}.`);
    if (change?.donors.length) {
      facts.push(`Genes from ${change.donors.map((id) => replay.robots[id]).join(" and ")}.`);
    }
    const model = modelOf(replay, Number(this.robot.value), tick);
    if (model) facts.push(model.text);
    this.origin.textContent = facts.join(" ");
    if (this.program.textContent !== text) this.program.textContent = text; // keeps a selection
  }
}

/** Whether a robot got from one place to the other by moving, not by wrapping round. */
function walked(replay, from, to) {
  return Math.abs(to.x - from.x) < replay.width / 2 && Math.abs(to.y - from.y) < replay.height / 2;
}

/** The robots `part` of the way from one frame to the next. */
function between(replay, index, part) {
  const [frame, next] = [replay.frames[index], replay.frames[index + 1]];
  const robots = robotsIn(replay, frame);
  if (!part || next?.episode !== frame.episode) return robots;
  for (const later of robotsIn(replay, next).values()) {
    const robot = robots.get(later.id);
    if (!robot || !walked(replay, robot, later)) continue;
    const turn = later.heading - robot.heading;
    robot.heading += part * Math.atan2(Math.sin(turn), Math.cos(turn));
    robot.from = { x: robot.x, y: robot.y };
    robot.x += part * (later.x - robot.x);
    robot.y += part * (later.y - robot.y);
  }
  return robots;
}

for (const root of document.querySelectorAll(".replay")) {
  const packed = [...root.querySelectorAll("script")].map((script) => script.textContent);
  Promise.all(packed.map(unpack)).then((replays) => new Player(root, replays));
}
