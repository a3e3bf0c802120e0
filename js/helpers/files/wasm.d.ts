// tools/bundle.mjs embeds a .wasm file that is imported.
declare module '*.wasm' {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
