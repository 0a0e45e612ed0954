import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import axe from "axe-core";

const phone = { width: 390, height: 844 };

/**
 * Requires of a screen, in both themes, that axe finds nothing serious and that the page does not scroll sideways.
 * It saves a picture of each, and of each at phone width, in the folder REINS_TEST_SHOTS, if that is set.
 */
export async function audit(page: Page, screen: string): Promise<void> {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const theme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme: theme });
    await page.evaluate(settle);
    const shots = process.env.REINS_TEST_SHOTS;
    if (shots) await photograph(page, join(shots, `${screen}-${theme}`));

    const options: axe.RunOptions = { resultTypes: ["violations"], preload: false };
    if (theme === "dark") options.runOnly = ["color-contrast", "link-in-text-block"]; // a theme changes only colours
    const findings = (await page.evaluate(runAxe, options))
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
    expect.soft(findings, `axe on ${screen}, ${theme}`).toEqual([]);
  }
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect.soft(overflow, `pixels by which ${screen} is too wide`).toBeLessThanOrEqual(0);
}

async function photograph(page: Page, name: string): Promise<void> {
  await page.screenshot({ path: `${name}.png` });
  const size = page.viewportSize();
  if (!size || size.width <= phone.width) return;
  if (await page.getByRole("menu").isVisible()) return; // a resize would close it
  await page.setViewportSize(phone);
  await page.evaluate(settle);
  await page.screenshot({ path: `${name}-phone.png` });
  await page.setViewportSize(size);
  await page.evaluate(settle);
}

async function runAxe(options: axe.RunOptions): Promise<axe.Result[]> {
  return (await (window as unknown as { axe: typeof axe }).axe.run(options)).violations;
}

/** Ends transitions, as colours half-way through one have any contrast. */
async function settle(): Promise<void> {
  // A popup begins to fade in a frame after it appears.
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  for (const animation of document.getAnimations()) {
    if (animation.effect?.getComputedTiming().endTime === Number.POSITIVE_INFINITY) animation.cancel();
    else animation.finish();
  }
}
