// Random conditions as the builder makes them, for the tests of its writers and of the rows that they select.

import fc from "fast-check";
import { operatorsFor, takesField, typeFor } from "./operators";
import { asGroup, BLANK, takesValue, type Condition, type Group, type Test } from "./tree";

/** A field, with values of it as the user types them. */
export interface Sample {
  name: string;
  type: string;
  values: fc.Arbitrary<string>;
}

function tests({ name, type, values }: Sample, all: Sample[], isRule: boolean): fc.Arbitrary<Test> {
  const field = { name, type, format: {}, change: "kept" as const };
  const twins = all.filter((other) => other.type === type).map((other) => other.name);
  return fc.constantFrom(...operatorsFor(field, isRule)).chain(({ test, not }) => {
    const row: Test = { ...BLANK, field: name, test, not };
    if (!takesValue(test)) return fc.constant(row);
    const typed = fc.array(values, { minLength: 1, maxLength: test === "in-list" ? 3 : 1 });
    const withValues = typed.map((given): Test => ({ ...row, values: given, type: typeFor(row, field, isRule) }));
    const withField = fc.constantFrom(...twins).map((other): Test => ({ ...row, other }));
    return takesField(test) ? fc.oneof(withValues, withValues, withField) : withValues;
  });
}

/** Each group has two items or more, since one item is written without a group. */
export function conditions(samples: Sample[], isRule = false): fc.Arbitrary<Group> {
  const test = fc.oneof(...samples.map((sample) => tests(sample, samples, isRule)));
  const nested = (depth: number): fc.Arbitrary<Condition> => {
    if (depth === 0) return test;
    const items = fc.array(nested(depth - 1), { minLength: 2, maxLength: 3 });
    return fc.oneof(test, fc.record({ join: fc.constantFrom("and", "or"), not: fc.boolean(), items }));
  };
  return nested(2).map(asGroup);
}
