import { writeFileSync } from "node:fs";
import { given } from "./rig/server.ts";
import { expect, test } from "./rig/test.ts";

const loads = 7;
const frames = 600;
const pixelsInFrame = 60;

test.use({ long: true });

test("open and scroll a session of 10,000 messages", async ({ chat, page, server }) => {
  const { id } = await server.client.get("/v1/sessions/{id}", { path: { id: "long" } });
  await page.addInitScript(markLastAnswer);
  const opened: number[] = [];
  while (opened.length < loads) {
    await chat.open(id);
    const mark = await page.waitForFunction(() => performance.getEntriesByName("shown")[0]?.startTime);
    opened.push((await mark.jsonValue()) ?? Number.NaN);
  }

  const scroller = page.getByRole("region", { name: "Transcript" });
  await scroller.hover();
  await page.mouse.wheel(0, -pixelsInFrame);
  const times = await scroller.evaluate(scrollUp, { frames, pixelsInFrame });
  await expect(chat.feed).not.toContainText("Answer 5000.");

  const figures = {
    "ms-open-median": quantile(opened, 0.5),
    "ms-open-max": quantile(opened, 1),
    "ms-frame-median": quantile(times, 0.5),
    "ms-frame-p99": quantile(times, 0.99),
    "ms-frame-max": quantile(times, 1),
  };
  writeFileSync(given("FIGURES"), JSON.stringify(figures));
});

/** Marks the first frame that shows the last answer. A mark's time counts from the start of the navigation. */
function markLastAnswer() {
  requestAnimationFrame(function look() {
    const rows = [...document.querySelectorAll("article")];
    const last = rows.find((row) => row.textContent.includes("Answer 5000."));
    const shown = last?.checkVisibility({ visibilityProperty: true }) && last.getBoundingClientRect().top < innerHeight;
    if (shown) performance.mark("shown");
    else requestAnimationFrame(look);
  });
}

/** Returns the time of each frame. */
async function scrollUp(scroller: Element, plan: { frames: number; pixelsInFrame: number }): Promise<number[]> {
  const times: number[] = [];
  for (let last = await new Promise(requestAnimationFrame); times.length < plan.frames; ) {
    scroller.scrollBy(0, -plan.pixelsInFrame);
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
}

function quantile(values: number[], q: number): number {
  return values.toSorted((a, b) => a - b)[Math.round(q * (values.length - 1))] ?? Number.NaN;
}
