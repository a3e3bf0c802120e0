// A page's worker, for hosts whose policy forbids the copy of this that threads.js holds as text.
self.onmessage = ({ data: { module, memory, stack, index } }) => {
  const imports = new Proxy({}, { get: (_, name) => (name === 'memory' ? memory : () => {}) });
  const core = /** @type {any} */ (
    new WebAssembly.Instance(module, { host: imports, env: imports }).exports
  );
  core.km_set_stack(stack);
  self.postMessage(0);
  core.km_serve(index);
  self.close();
};
