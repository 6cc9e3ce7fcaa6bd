import { total } from "prices";
import { expect, test } from "vitest";

test("multiplies", () => expect(total(4, 5)).toBe(20));
