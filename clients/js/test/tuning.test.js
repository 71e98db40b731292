// Remote tuning, against a mock of the service on loopback.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import { Client } from "../playheat.js";

// Node.js 18 has no global for it.
globalThis.crypto ??= (await import("node:crypto")).webcrypto;

const VECTORS = JSON.parse(readFileSync(new URL("../../tuning-vectors.json", import.meta.url), "utf8"));
const KEPT = "playheat:ph_1:tuning";
const FIRST = { version: 1, knobs: { hp: 10 }, tags: { "ab.jump": "on", "ab.shop": "a" } };
const SECOND = { version: 2, knobs: { hp: 20 }, tags: { "ab.shop": "b" } };

/** A client with empty storage, and a service that stores every event and leaves each GET to the test. */
async function setUp(t, options) {
  const storage = Object.create({
    getItem: (name) => storage[name] ?? null,
    setItem: (name, text) => void (storage[name] = text),
    removeItem: (name) => void delete storage[name],
  });
  Object.defineProperty(globalThis, "localStorage", { value: storage, configurable: true });

  const tags = [];
  const asked = [];
  const server = createServer(async (request, response) => {
    if (request.method === "GET") {
      asked.push({ url: request.url, etag: request.headers["if-none-match"] });
      return server.emit("asked", response);
    }
    const batch = await json(request);
    tags.push(...batch.events.map(() => batch.tags));
    response.end('{"rejected": []}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());

  const open = (options) => {
    const client = new Client(`http://127.0.0.1:${server.address().port}`, "ph_1", options);
    t.after(() => client.setEnabled(false));
    return client;
  };
  /** Begins a fetch. What it returns answers that fetch, and gives its result. */
  const begin = async (client, levels) => {
    const result = client.fetchTuning(levels);
    const [response] = await once(server, "asked");
    return (body, status = 200) => {
      const text = typeof body === "string" ? body : JSON.stringify(body);
      if (status === 0) response.destroy();
      else response.writeHead(status, { etag: `"v${body.version}"` }).end(text);
      return result;
    };
  };
  const tune = async (client, body, status) => (await begin(client))(body, status);
  return { heat: open(options), open, begin, tune, storage, asked, tags };
}

for (const { name, tuning, fights, wave, multiplier } of VECTORS.difficulty) {
  test(`difficulty: ${name}`, async (t) => {
    const { heat, tune } = await setUp(t);
    // The fights come first, since their targets are looked up when the multiplier is computed.
    for (const { level, won, seconds, health } of fights) heat.recordFight(level, won, seconds, health);
    assert.equal(await tune(heat, tuning), true);
    assert.ok(Math.abs(heat.difficulty(wave) - multiplier) < 1e-6, `got ${heat.difficulty(wave)}`);
  });
}

for (const { name, tuning, knob, level, fallback, value } of VECTORS.knobs) {
  test(`knob: ${name}`, async (t) => {
    const { heat, open, tune } = await setUp(t);
    assert.equal(await tune(heat, tuning), true);
    assert.deepEqual([heat.knob(knob, fallback, level), open().knob(knob, fallback, level)], [value, value]);
  });
}

for (const [name, body, status] of [
  ["no answer", "", 0],
  ["an error status", SECOND, 503],
  ["a login page", "<html>"],
  ["half a reply", '{"version": 2, "knobs": {'],
  ["null", "null"],
  ["no version", { knobs: { hp: 20 } }],
  ["a version that is text", { ...SECOND, version: "2" }],
  ["a negative version", { ...SECOND, version: -2 }],
  ["knobs in a list", { ...SECOND, knobs: [20] }],
  ["a level that is a number", { ...SECOND, levels: { 1: 5 } }],
  ["a tag that is an object", { ...SECOND, tags: { a: {} } }],
  ["a weight that is text", { ...SECOND, dda: { win_weight: "1" } }],
  ["a ramp with a hole", { ...SECOND, dda: { ramp: [0, null] } }],
  ["points the wrong way round", { ...SECOND, character: { points: { base: 1, min: 2, max: 1 } } }],
]) {
  test(`${name} leaves the last good copy`, async (t) => {
    const { heat, open, tune } = await setUp(t);
    await tune(heat, FIRST);
    assert.equal(await tune(heat, body, status), false);
    assert.deepEqual([heat.knob("hp", 0), open().knob("hp", 0)], [10, 10]);
    assert.match(heat.status().lastError, /^cannot fetch the tuning/);
  });
}

test("names are encoded one by one, and an ETag goes only with the levels that it came with", async (t) => {
  const { heat, open, begin, tune, asked } = await setUp(t);
  heat.setPlayerId("a b&ü");
  assert.equal(await tune(heat, "", 304), false);
  await (await begin(heat, ["1,2+3", 4]))(FIRST);
  const later = open();
  assert.equal(await (await begin(later, ["1,2+3", 4]))("", 304), true);
  assert.equal(later.knob("hp", 0), 10);
  await tune(later, FIRST);
  const all = "/v1/tuning?key=ph_1&player=a%20b%26%C3%BC";
  const some = `${all}&levels=1%2C2%2B3,4`;
  assert.deepEqual(asked, [
    { url: all, etag: undefined },
    { url: some, etag: undefined },
    { url: some, etag: '"v1"' },
    { url: all, etag: undefined },
  ]);
});

test("tags switch with the knobs, and the game's own win", async (t) => {
  const { heat, tune, tags } = await setUp(t);
  heat.complete();
  await tune(heat, FIRST);
  heat.complete();
  heat.setTag("ab.shop", "mine");
  await tune(heat, SECOND);
  heat.complete();
  heat.setTag("ab.shop", null);
  heat.complete();
  assert.equal(await tune(heat, { version: 0, knobs: {}, levels: {}, tags: {} }), true);
  heat.complete();
  await heat.flush();
  const second = { tuning: "2", ...SECOND.tags };
  assert.deepEqual(tags, [{}, { tuning: "1", ...FIRST.tags }, { ...second, "ab.shop": "mine" }, second, {}]);
});

test("the kept copy is in force from start-up, with no request", async (t) => {
  const { heat, open, tune, asked, tags } = await setUp(t);
  await tune(heat, FIRST);
  const later = open();
  later.complete();
  await later.flush();
  assert.deepEqual([later.knob("hp", 0), tags, asked.length], [10, [{ tuning: "1", ...FIRST.tags }], 1]);
});

test("a copy that is damaged or another player's is ignored", async (t) => {
  const { heat, open, tune, storage, asked } = await setUp(t);
  await tune(heat, FIRST);
  const kept = JSON.parse(storage[KEPT]);
  const changed = (members) => JSON.stringify({ ...kept, ...members });
  for (const text of ["", "null", storage[KEPT].slice(0, -9), changed({ reply: [] }), changed({ player: "other" })]) {
    storage[KEPT] = text;
    assert.equal(open().knob("hp", 0), 0);
  }
  storage[KEPT] = changed({ etag: "a\nb" });
  assert.equal(await tune(open(), SECOND), true);
  assert.equal(asked.at(-1).etag, undefined);
});

test("a new player has no tuning and no fights, and does not get the old one's reply", async (t) => {
  const { heat, begin, tune, storage, tags } = await setUp(t);
  await tune(heat, FIRST);
  heat.recordFight(1, false, 60, 0);
  heat.setPlayerId(heat.playerId());
  assert.deepEqual([heat.knob("hp", 0), heat.difficulty()], [10, 0.6]);

  const answer = await begin(heat);
  heat.resetPlayerId();
  assert.equal(await answer(SECOND), false);
  heat.complete();
  await heat.flush();
  assert.deepEqual([heat.knob("hp", 0), heat.difficulty(), storage[KEPT], tags], [0, 1, undefined, [{}]]);
  assert.equal(heat.status().lastError, null);
});

test("an overtaken reply is discarded", async (t) => {
  const { heat, open, begin, tune } = await setUp(t);
  const answer = await begin(heat);
  await tune(heat, SECOND);
  assert.equal(await answer(FIRST), true);
  assert.deepEqual([heat.knob("hp", 0), open().knob("hp", 0)], [20, 20]);
});

test("a newer fetch that fails overtakes nothing", async (t) => {
  const { heat, begin, tune } = await setUp(t);
  const answer = await begin(heat);
  await tune(heat, "", 503);
  assert.deepEqual([await answer(FIRST), heat.knob("hp", 0)], [true, 10]);
});

test("a 304 confirms the copy that it was asked about", async (t) => {
  const { heat, begin, tune } = await setUp(t);
  await tune(heat, FIRST);
  const [older, newer] = [await begin(heat, ["1"]), await begin(heat)];
  await older(SECOND);
  assert.deepEqual([await newer("", 304), heat.knob("hp", 0)], [true, 10]);
});

test("nothing is fetched or stored without consent", async (t) => {
  const { heat, begin, storage, asked } = await setUp(t, { enabled: false });
  assert.deepEqual([await heat.fetchTuning(), asked, Object.keys(storage)], [false, [], []]);
  heat.setEnabled(true);
  const answer = await begin(heat);
  heat.setEnabled(false);
  assert.deepEqual([await answer(FIRST), heat.knob("hp", 0), storage[KEPT]], [false, 0, undefined]);
});

test("full storage costs no tuning while the page lives", async (t) => {
  const { heat, tune, storage } = await setUp(t);
  Object.getPrototypeOf(storage).setItem = () => assert.fail("quota");
  assert.deepEqual([await tune(heat, FIRST), heat.knob("hp", 0)], [true, 10]);
});

test("bad arguments throw nothing", async (t) => {
  const { heat, tune } = await setUp(t);
  assert.equal(await heat.fetchTuning(["\ud83d"]), false);
  await tune(heat, { version: 1, knobs: { list: [1] }, levels: { 7: { hp: 70 }, undefined: { hp: 1 } } });
  assert.deepEqual([heat.knob("hp", 0, 7), heat.knob("hp", 0), heat.knob("list", null)], [70, 0, null]);
  for (const seconds of [NaN, Infinity, "5", undefined]) heat.recordFight(1, true, seconds, 1);
  assert.equal(heat.difficulty(), 1);
  heat.recordFight(null, true, 30, NaN);
  for (const wave of [0, -1, 1.5, NaN, null, 1n]) assert.equal(heat.difficulty(wave).toFixed(6), "0.680000");
});

test("a character's experience, points and caps", async (t) => {
  const { heat, tune } = await setUp(t);
  for (const character of [undefined, { experience: [], points: null, caps: {} }]) {
    assert.equal(await tune(heat, { version: 1, character }), true);
    assert.deepEqual([heat.experience(1, 7), heat.levelUpPoints(8), heat.statCap("might", 9)], [7, 8, 9]);
  }
  const character = { experience: [100, 150], points: { base: 1, min: 2, max: 4 }, caps: { might: 0 } };
  await tune(heat, { version: 2, character });
  assert.deepEqual([0, 1, 2, 3].map((level) => heat.experience(level, 7)), [7, 100, 150, 7]);
  assert.deepEqual([heat.statCap("might", 9), heat.statCap("constructor", 9)], [0, 9]);
  const draws = [0, 0.33, 0.34, 0.66, 0.67, 0.999];
  t.mock.method(Math, "random", () => draws.shift());
  assert.deepEqual([...draws].map(() => heat.levelUpPoints(8)), [3, 3, 4, 4, 5, 5]);
});
