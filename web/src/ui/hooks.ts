import { useEffect, useMemo, useState, useSyncExternalStore } from "react";

/** Returns a value once it has stayed the same for a while. */
export function useSettled<T>(value: T, ms: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(setSettled, ms, value);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

export function useMedia(query: string): boolean {
  const [subscribe, matches] = useMemo(() => {
    const media = matchMedia(query);
    const subscribe = (listener: () => void) => {
      media.addEventListener("change", listener);
      return () => media.removeEventListener("change", listener);
    };
    return [subscribe, () => media.matches];
  }, [query]);
  return useSyncExternalStore(subscribe, matches);
}

export const usePhone = () => useMedia("(width < 760px)");

/** Returns the time, to the minute. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 60_000);
    return () => clearInterval(timer);
  }, []);
  return now;
}
