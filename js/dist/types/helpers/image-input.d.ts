/**
 * The options of `imageToTensor` that a model's input settles.
 * @param {{name: string, shape: readonly (number | null)[]}} input
 * @returns {import('./image.js').ImageOptions}
 */
export declare function optionsForInput({ name, shape }: {
    name: string;
    shape: readonly (number | null)[];
}): import('./image.js').ImageOptions;
