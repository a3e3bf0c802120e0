export type Feed = {
    dtype: number;
    shape: ArrayLike<number>;
    /**
     * A typed array, or strings.
     */
    data: any;
    isFlat: boolean;
    /**
     * For a sparse one: a row and a column for each value.
     */
    coordinates?: Int32Array;
};
/**
 * Checks one input as a caller gave it. A refusal's message reads on from the input's name.
 * @param {any} input
 * @returns {Feed}
 */
export declare function toFeed(input: any): Feed;
