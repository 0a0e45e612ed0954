import { useSyncExternalStore } from "react";

/** A value that lives outside React. */
export interface Cell<T> {
  get(): T;
  set(value: T): void;
  subscribe(listener: () => void): () => void;
}

export function cell<T>(value: T): Cell<T> {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export const useCell = <T>({ subscribe, get }: Cell<T>): T => useSyncExternalStore(subscribe, get);

/** A cell that outlives the page, and that all tabs share. */
export function storedCell<T>(name: string, fallback: T): Cell<T> {
  const memory = cell(load(name, fallback));
  addEventListener("storage", ({ key }) => {
    if (key === null || key === prefix + name) memory.set(load(name, fallback));
  });
  return {
    ...memory,
    set(value) {
      save(name, value);
      memory.set(value);
    },
  };
}

const prefix = "reins.";

export function load<T>(name: string, fallback: T): T {
  try {
    const value = JSON.parse(localStorage.getItem(prefix + name) ?? "null");
    const fits = value !== null && typeof value === typeof fallback && Array.isArray(value) === Array.isArray(fallback);
    return fits ? value : fallback;
  } catch {
    return fallback;
  }
}

/** Reports whether the value was stored: storage can be full, or forbidden. An empty string removes the entry. */
export function save(name: string, value: unknown): boolean {
  try {
    if (value === "") localStorage.removeItem(prefix + name);
    else localStorage.setItem(prefix + name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
