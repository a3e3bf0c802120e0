// Prints whatever importing the package touches, as a server that renders a page would import it.
const touched = [];
for (const name of ['WebAssembly', 'fetch', 'Worker', 'window', 'document', 'navigator', 'self']) {
  const original = globalThis[name];
  Object.defineProperty(globalThis, name, {
    get() {
      // Node's own module loader may use WebAssembly.
      if (new Error().stack.includes('node_modules/kerasm')) touched.push(name);
      return original;
    },
  });
}
const before = new Set(Reflect.ownKeys(globalThis));
for (const entry of [
  '',
  '/audio',
  '/graph',
  '/image',
  '/segmentation',
  '/top-k',
  '/webgpu',
  '/worker',
])
  await import(`kerasm${entry}`);
const added = Reflect.ownKeys(globalThis).filter((key) => !before.has(key));
console.log(JSON.stringify({ touched, added: added.map(String) }));
