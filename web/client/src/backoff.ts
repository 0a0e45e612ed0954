const firstMs = 200;
const longestMs = 5000;

/** Waits longer with each failure in a row, or until the signal aborts. Jitter keeps clients apart. */
export function backOff(failures: number, signal?: AbortSignal): Promise<void> {
  const ms = Math.min(firstMs * 2 ** (failures - 1), longestMs) * (0.5 + Math.random() / 2);
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", end);
  });
}
