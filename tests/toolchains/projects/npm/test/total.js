import assert from "node:assert";
import { total } from "../total.js";

it("multiplies", () => assert.equal(total(4, 5), 20));
