// Asks a built module about itself.
import { readFileSync } from 'node:fs';
import { Engine } from '../../js/engine/engine.js';

export const compiled = (flavor) =>
  new WebAssembly.Module(
    readFileSync(new URL(`../../js/dist/kerasm-${flavor}.wasm`, import.meta.url)),
  );

/** The JSON that an export with no arguments gives, after the export `prepare`, if given. */
export async function askModule(flavor, name, prepare) {
  const memory = new WebAssembly.Memory({ initial: 32, maximum: 65536 });
  const engine = await new Engine(memory).start(compiled(flavor));
  if (prepare) engine.call(prepare);
  return JSON.parse(engine.takeText(engine.call(name)));
}

export const contentsOf = (flavor) =>
  flavor === 'core'
    ? askModule('full', 'km_module_contents', 'km_shrink_to_core')
    : askModule(flavor, 'km_module_contents');

/** A `wasm` option that offers one module and no other. */
export function only(flavor) {
  const module = compiled(flavor);
  return (name) => (name === `kerasm-${flavor}.wasm` ? module : undefined);
}
