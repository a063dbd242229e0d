import fc from "fast-check";
import { expect, test } from "vitest";
import type { RunPhase } from "../api/types";
import { clock, duration, ticks } from "./figures";
import { countsOf, rates } from "./rates";

const SEEDED = { seed: 1 };
const UNITS: Record<string, number> = { ms: 0.001, s: 1, min: 60, h: 3600 };
const seconds = fc.double({ min: -4.5, max: 6, noNaN: true }).map((power) => 10 ** power);

test("a length of time reads back as nearly itself", () => {
  expect([0, 0.00042, 0.9996, 59.97, 185, 3599.7].map(duration).join()).toBe("0 ms,0.42 ms,1 s,1 min,3 min 5 s,1 h");
  expect([0, 65.9, 3725].map(clock)).toEqual(["0:00", "1:05", "1:02:05"]);
  const readsBack = fc.property(seconds, (length) => {
    const parts = [...duration(length).matchAll(/([\d.]+) (\w+)/g)];
    const read = parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNITS[unit], 0);
    expect(Math.abs(read - length)).toBeLessThanOrEqual(Math.max(length / 100, 5.1e-6));
  });
  fc.assert(readsBack, SEEDED);
});

test("an axis has a few marks, each with a label of its own", () => {
  const fits = fc.property(seconds, (end) => {
    const labels = ticks(end, 6).map(duration);
    expect(labels.length).toBeGreaterThan(1);
    expect(labels.length).toBeLessThanOrEqual(7);
    expect(new Set(labels).size).toBe(labels.length);
  });
  fc.assert(fits, SEEDED);
});

test("the area under a step's rates is its rows", () => {
  const moves = fc.array(fc.tuple(fc.integer({ min: 0, max: 500 }), fc.nat(10_000)), { minLength: 1 });
  const step = fc.tuple(fc.nat(1000), moves).map(([first, all]): RunPhase => {
    let [at, read] = [first, 0];
    const samples = all.map(([wait, more]): [number, number] => [(at += wait) / 1000, (read += more)]);
    const rows = { read, written: 0, rejected: 0, busy: 0, samples };
    const times = { start: first / 1000, seconds: (at - first) / 1000 };
    return { kind: "step", name: "", parent: 0, count: 1, failed: 0, unfinished: 0, error: null, rows, ...times };
  });
  const addsUp = fc.property(fc.array(step, { minLength: 1, maxLength: 4 }), (steps) => {
    const { times, series } = rates(steps.map(countsOf), 50);
    series.forEach((line, index) => {
      expect(Math.min(...line.map(Number))).toBeGreaterThanOrEqual(0);
      const area = line.reduce((sum: number, rate) => sum + (rate ?? 0), 0) * (times[1] - times[0]);
      expect(area).toBeCloseTo(steps[index].rows?.read ?? NaN, 1);
    });
  });
  fc.assert(addsUp, SEEDED);
});
