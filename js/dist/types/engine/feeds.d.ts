export type Feed = {
    dtype: number;
    shape: ArrayLike<number>;
    /**
     * A list whose values become `dtype` as they are copied in.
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
/**
 * @param {any[]} inputs
 * @param {(index: number) => string} inputName For errors.
 */
export declare const feedsOf: (inputs: any[], inputName: (index: number) => string) => Feed[];
