// What the real service and a real browser cannot easily be made to do. The rest is in tests/outside.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Client } from "../playheat.js";

// Node.js 18 has no global for it.
globalThis.crypto ??= (await import("node:crypto")).webcrypto;

const reply = (status, body, headers) => new Response(JSON.stringify(body), { status, headers });

/** A client with empty storage, whose requests get `replies` in turn and then succeed. */
function setUp(t, options = {}, replies = []) {
  const storage = Object.create({
    getItem: (name) => storage[name] ?? null,
    setItem: (name, text) => void (storage[name] = text),
    removeItem: (name) => void delete storage[name],
  });
  const requests = [];
  Object.defineProperty(globalThis, "localStorage", { value: storage, configurable: true });
  globalThis.fetch = async (url, { body }) => {
    requests.push({ url, ...JSON.parse(body) });
    return replies.shift() ?? reply(200, { rejected: [] });
  };
  const open = (key, options) => {
    const client = new Client("https://heat.test/v1/events/", key, options);
    t.after(() => client.setEnabled(false));
    return client;
  };
  return { heat: open("ph_1", options), open, storage, requests, sent: () => requests.flatMap(({ events }) => events) };
}

for (const [name, answer, expected] of [
  ["a login page's 200 keeps the batch", new Response("<html>"), { unsent: 1, dropped: 0 }],
  ["a proxy's 400 keeps the batch", new Response("bad", { status: 400 }), { unsent: 1, dropped: 0 }],
  ["playheat's 400 drops the batch", reply(400, { code: "unreadable" }), { unsent: 0, dropped: 1 }],
  ["a 413 drops a lone event", reply(413, {}), { unsent: 0, dropped: 1 }],
  ["a rejected event counts as dropped", reply(200, { rejected: [{ message: "no" }] }), { unsent: 0, dropped: 1 }],
]) {
  test(name, async (t) => {
    const { heat } = setUp(t, {}, [answer]);
    heat.complete();
    await heat.flush(100);
    const { lastError, ...counts } = heat.status();
    assert.deepEqual(counts, expected);
    assert.ok(lastError);
  });
}

test("a flush waits out Retry-After, and the resend has a new sent_at", async (t) => {
  const { heat, requests } = setUp(t, {}, [reply(429, {}, { "retry-after": "1" })]);
  heat.complete();
  assert.equal(await heat.flush(100), false);
  assert.equal(await heat.flush(10_000), true);
  const [first, second] = requests;
  assert.equal(first.url, "https://heat.test/v1/events?key=ph_1");
  assert.deepEqual(second.events, first.events);
  assert.ok(second.sent_at - first.sent_at >= 990);
});

test("a batch goes when it is full or old, but never inside the game's call", async (t) => {
  const { heat, requests, storage } = setUp(t, { batchEvents: 2, batchDelay: 200 });
  heat.start(1);
  heat.complete();
  assert.deepEqual([requests, Object.keys(storage)], [[], ["playheat:ph_1:player"]]);
  await sleep(20);
  heat.start(2);
  await sleep(20);
  assert.equal(requests.length, 1);
  await sleep(300);
  assert.equal(requests.length, 2);
});

test("a full queue drops its oldest batches, counting every tab's", async (t) => {
  const options = { queueBytes: 2_000, batchEvents: 1 };
  const { heat, open, storage } = setUp(t, options);
  const tabs = [heat, open("ph_1", options)];
  globalThis.fetch = () => Promise.reject(new TypeError("offline"));
  for (let x = 0; x < 30; x++) {
    tabs[x % 2].death([x]);
    await tabs[x % 2].flush(2);
  }
  const kept = Object.values(storage).filter((text) => text.includes("death"));
  assert.ok(kept.join("").length <= 2_000);
  assert.match(kept.at(-1), /"x":29/);
  assert.equal(kept.length + tabs[0].status().dropped + tabs[1].status().dropped, 30);
});

test("full storage costs no events while the page lives", async (t) => {
  const { heat, storage, sent } = setUp(t);
  Object.getPrototypeOf(storage).setItem = () => assert.fail("quota");
  heat.complete();
  assert.equal(await heat.flush(), true);
  assert.equal(sent().length, 1);
});

test("games on one origin keep apart", async (t) => {
  const { heat, open } = setUp(t, {}, [reply(503, {}, { "retry-after": "60" })]);
  heat.complete();
  await heat.flush(10);
  const other = open("ph_2");
  assert.deepEqual([heat.status().unsent, other.status().unsent], [1, 0]);
  assert.notEqual(other.playerId(), heat.playerId());
});

test("switching off during a request does not bring its batch back", async (t) => {
  const { heat, requests } = setUp(t, {}, [reply(413, {})]);
  heat.start(1);
  heat.complete();
  heat.flush();
  heat.setEnabled(false);
  heat.setEnabled(true);
  await sleep(20);
  assert.deepEqual([requests.length, heat.status().unsent], [1, 0]);
});

test("a new player id is kept and begins a new session; tags label later events", async (t) => {
  const { heat, open, requests } = setUp(t);
  heat.complete();
  heat.setPlayerId("p-17");
  heat.complete();
  heat.setTag("hero", "mage");
  heat.complete();
  await heat.flush();
  const [first, second, third] = requests;
  assert.notEqual(second.session, first.session);
  assert.deepEqual([second.player, second.events[0].seq, second.tags], ["p-17", 0, {}]);
  assert.deepEqual([third.session, third.events[0].seq, third.tags], [second.session, 1, { hero: "mage" }]);
  assert.equal(open("ph_1").playerId(), "p-17");

  heat.setEnabled(false);
  heat.resetPlayerId();
  assert.notEqual(open("ph_1").playerId(), "p-17");
});

test("movement is sampled, and read at the call", async (t) => {
  const { heat, sent } = setUp(t, { sampleEvery: 60_000 });
  for (const sprite = { x: 0, y: 2 }; sprite.x < 100; sprite.x++) heat.position(sprite);
  await heat.flush();
  assert.equal(sent().length, 1);
  assert.deepEqual([sent()[0].x, sent()[0].y], [0, 2]);
});

test("bad events throw nothing and leave no gap in seq", async (t) => {
  const { heat, sent } = setUp(t);
  const props = {};
  props.loop = props;
  for (const event of [null, {}, { type: "kill", props }]) heat.log(event);
  heat.death([NaN, 1]);
  heat.log({ type: "damage", attackerAt: new Float32Array([1, 2, 3]), props: { id: 5n }, time: new Date(1e12) });
  await heat.flush();
  assert.equal(heat.status().dropped, 3);
  assert.deepEqual(sent(), [
    { type: "death", seq: 0, time: sent()[0].time },
    { type: "damage", seq: 1, time: 1e12, from_x: 1, from_y: 2, from_z: 3, props: { id: "5" } },
  ]);
});

test("a note has a remark, a rating or both, and a position only if given one", async (t) => {
  const { heat, sent } = setUp(t);
  const text = '"Bär"\\\r\nむずかしい 🐻';
  heat.note(text, 4.5, { x: 1, y: 2 });
  heat.note("too dark");
  heat.note(null, 0);
  heat.note("", null, [3, 4]);
  await heat.flush();
  const expected = [
    { value: 4.5, x: 1, y: 2, props: { text } },
    { props: { text: "too dark" } },
    { value: 0 },
    { x: 3, y: 4 },
  ];
  assert.deepEqual(sent(), expected.map((fields, seq) => ({ type: "note", seq, time: sent()[seq].time, ...fields })));
});

test("a long remark is cut between characters, and fits the service's limit on props", async (t) => {
  const { heat, sent } = setUp(t);
  const bears = (count) => "🐻".repeat(count);
  for (const text of [bears(2000), bears(2001), `a${bears(2000)}`, "\x01".repeat(2_000_000)]) heat.note(text);
  await heat.flush();
  assert.deepEqual(
    sent().map(({ props }) => props.text),
    [bears(2000), `${bears(2000)}…`, `a${bears(1999)}…`, `${"\x01".repeat(2000)}…`],
  );
  for (const { props } of sent()) assert.ok(new Blob([JSON.stringify(props)]).size < 16 * 1024);
});

test("closing ends the session once, and the client for good", async (t) => {
  const { heat, open, sent } = setUp(t);
  Object.defineProperty(globalThis, "navigator", { value: { sendBeacon: () => false }, configurable: true });
  heat.complete();
  heat.close();
  heat.close();
  heat.setEnabled(true);
  heat.start(2);
  await open("ph_1").flush();
  assert.equal(sent().map(({ type }) => type).join(), "complete,session_end");
});
