// Drawing is put off until it can be seen.

const NEAR = "300px";

/** Returns a function that asks for `draw`. It is also called when the element's size or the theme changes. */
export function drawnWhenSeen(element, signal, draw) {
  let [wanted, stale, seen, timer, size] = [false, false, false, 0, ""];

  function flush() {
    timer = 0;
    if (!wanted || !stale || signal.aborted || !element.clientWidth) return;
    [stale, size] = [false, `${element.clientWidth} ${element.clientHeight}`];
    draw();
  }

  // Each drawing is a task of its own, so that input is answered between them.
  function soon() {
    if (seen && stale) timer ||= setTimeout(flush);
  }

  function again() {
    stale = true;
    soon();
  }

  const sight = new IntersectionObserver((entries) => {
    seen = entries.at(-1).isIntersecting;
    soon();
  }, { rootMargin: NEAR });
  const sizes = new ResizeObserver(() => size === `${element.clientWidth} ${element.clientHeight}` || again());
  for (const observer of [sight, sizes]) {
    observer.observe(element);
    signal.addEventListener("abort", () => observer.disconnect());
  }
  addEventListener("themechange", again, { signal });
  addEventListener("beforeprint", flush, { signal });
  return () => {
    wanted = true;
    again();
  };
}
