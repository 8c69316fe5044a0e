// Keeps a page current.

import { source } from "./source.js";

const PAUSE_MS = 2000;

/**
 * Calls `work` until the signal is aborted or it returns true; in a report, once. It rests while the tab is
 * hidden, and `failed` gets whatever it throws.
 */
export async function poll(signal, work, failed) {
  while (!signal.aborted) {
    try {
      if (await work()) return;
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
    if (!source.live) return;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    if (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
  }
}
