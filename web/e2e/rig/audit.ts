import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";

/**
 * Requires of a screen, in both themes, that axe finds nothing serious and that the page does not scroll sideways.
 * It saves a picture of each in the folder REINS_TEST_SHOTS, if that is set.
 */
export async function audit(page: Page, screen: string): Promise<void> {
  for (const theme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme: theme });
    await page.evaluate(settle);
    const shots = process.env.REINS_TEST_SHOTS;
    if (shots) await page.screenshot({ path: join(shots, `${screen}-${theme}.png`) });

    // Without frames, axe has no need of a second page. A theme changes only colours.
    const axe = new AxeBuilder({ page }).setLegacyMode();
    if (theme === "dark") axe.withRules(["color-contrast", "link-in-text-block"]);
    const findings = (await axe.analyze()).violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
    expect.soft(findings, `axe on ${screen}, ${theme}`).toEqual([]);
  }
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect.soft(overflow, `pixels by which ${screen} is too wide`).toBeLessThanOrEqual(0);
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
