// A run as report/playground.py sends it, and the search through its test pairs.
import { rows } from "../wire.js";
import { walk } from "./walk.js";

export const TRIES = 1000;

/** `adjacency` and `parts[0]` are indexed [from][to], and the other matrices [target][node]. */
export function openWorld(data) {
  const world = {
    ...data,
    end: data.labels.length,
    parts: data.parts.map(rows),
    at: data.at && rows(data.at),
  };
  for (const name of ["adjacency", "reachability", "degree", "trained", "tested"]) {
    world[name] = rows(data[name]);
  }
  world.name = (token) => data.labels[token] ?? "end";
  return world;
}

const pick = (items) => items[Math.floor(Math.random() * items.length)];

function testPairs(world) {
  const pairs = [];
  world.tested.forEach((row, target) =>
    row.forEach((held, source) => held && pairs.push({ source, target }))
  );
  return pairs;
}

/** A random test pair, other than the present one if there is another. */
export function anotherPair(world, { source, target }) {
  const pairs = world.pairs ??= testPairs(world);
  const index = Math.floor(Math.random() * pairs.length);
  const same = pairs[index].source === source && pairs[index].target === target;
  return pairs[(index + same) % pairs.length];
}

/**
 * Sample answers until one is wrong, and return its pair and seed; or null after `TRIES`, or once `signal`
 * aborts. Each degree gets an equal share of the tries, since the rare ones are the hard ones.
 */
export async function findFailure(world, temperature, signal) {
  const byDegree = [];
  for (const pair of world.pairs ??= testPairs(world)) {
    (byDegree[world.degree[pair.target][pair.source]] ??= []).push(pair);
  }
  const groups = byDegree.filter(Boolean);
  let rested = performance.now();
  for (let tries = 0; tries < TRIES && !signal.aborted; tries++) {
    const trial = { ...pick(pick(groups)), seed: Math.floor(Math.random() * 1e4) };
    if (walk(world, { ...trial, temperature }).verdict !== "valid") return trial;
    if (performance.now() - rested > 30) {
      await new Promise((resume) => setTimeout(resume));
      rested = performance.now();
    }
  }
  return null;
}
