// What a browser's worker gives a tool and a bare engine lacks: timers, and a console that nobody reads.
// The script's value is how the program drives it.
(() => {
  /** @typedef {{ due: number, fire: () => void }} Timer */
  /** @type {Map<number, Timer>} */
  const timers = new Map();
  let lastId = 0;

  /** @type {(repeats: boolean) => (act: (...args: unknown[]) => void, wait?: unknown, ...args: unknown[]) => number} */
  const schedule = (repeats) => (act, wait, ...args) => {
    const id = ++lastId;
    const arm = () => timers.set(id, { due: Date.now() + (Number(wait) || 0), fire });
    const fire = () => {
      if (repeats) arm();
      else timers.delete(id);
      act(...args);
    };
    arm();
    return id;
  };
  /** @type {(id: number) => void} */
  const clear = (id) => void timers.delete(id);
  /** @type {() => Timer | undefined} */
  const next = () => [...timers.values()].sort((a, b) => a.due - b.due)[0];

  Object.assign(globalThis, {
    self: globalThis,
    console: new Proxy({}, { get: () => () => {} }),
    setTimeout: schedule(false),
    setInterval: schedule(true),
    clearTimeout: clear,
    clearInterval: clear,
  });

  return {
    /** Half a surrogate pair is no Rust string. @type {(post: (...texts: string[]) => void) => (message: string[]) => void} */
    posting: (post) => (message) => post(...message.map((text) => text.toWellFormed())),
    nextTimerInMs: () => next() && Math.max(0, (next()?.due ?? 0) - Date.now()),
    fireNextTimer: () => next()?.fire(),
  };
})();
