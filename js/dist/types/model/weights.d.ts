export type Owner = import('./owner.js').Owner;
export type Weight = import('../engine/dtypes.js').Tensor & {
    path: string;
};
export type WeightValue = ArrayLike<any> | {
    data: ArrayLike<any>;
    shape?: number[];
};
/** @typedef {import('./owner.js').Owner} Owner */
/** @typedef {import('../engine/dtypes.js').Tensor & {path: string}} Weight */
/** @typedef {ArrayLike<any> | {data: ArrayLike<any>, shape?: number[]}} WeightValue A tensor, a typed array or nested arrays. */
/**
 * @param {Owner} owner
 * @param {number} layer 0 for the whole model.
 * @returns {(Omit<Weight, 'data'> & {id: number, trainable: number})[]}
 */
export declare const listWeights: (owner: Owner, layer: number) => (Omit<Weight, 'data'> & {
    id: number;
    trainable: number;
})[];
/** @param {{shape: number[]}[]} weights */
export declare const countOf: (weights: {
    shape: number[];
}[]) => number;
/**
 * @param {Owner} owner
 * @param {number} layer
 * @returns {Weight[]}
 */
export declare function getWeights(owner: Owner, layer: number): Weight[];
/** The shape of nested arrays, going by their first items. @param {any} value @returns {number[]} */
export declare const nestedShape: (value: any) => number[];
/**
 * Checks them all before it writes any.
 * @param {Owner} owner
 * @param {number} layer
 * @param {WeightValue[]} values
 */
export declare function setWeights(owner: Owner, layer: number, values: WeightValue[]): void;
