export type Scores = ArrayLike<number> | ArrayLike<bigint>;
export type Ranked = {
    index: number;
    value: number;
};
/**
 * The `k` highest values along a tensor's last axis: one list for each row, best first.
 * @param {{data: Scores | string[], shape: readonly number[]} | Scores} tensor A bare array is one row.
 * @param {number} [k]
 * @returns {{index: number, value: number}[][]}
 */
export declare function topK(tensor: {
    data: Scores | string[];
    shape: readonly number[];
} | Scores, k?: number): {
    index: number;
    value: number;
}[][];
