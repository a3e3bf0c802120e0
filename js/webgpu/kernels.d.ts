// tools/bundle.mjs makes this from src/gpu/kernels.
declare module 'wgsl:kernels' {
  /** The text of each file, by its name without the suffix. */
  const kernels: Record<string, string>;
  export default kernels;
}
