export type Owner = import('./owner.js').Owner;
export type Weight = import('../engine/dtypes.js').Tensor & {
    path: string;
};
export type WeightValue = ArrayLike<any> | {
    data: ArrayLike<any>;
    shape?: number[];
};
export type Kind = 'weight' | 'state';
/** @typedef {import('./owner.js').Owner} Owner */
/** @typedef {import('../engine/dtypes.js').Tensor & {path: string}} Weight */
/** @typedef {ArrayLike<any> | {data: ArrayLike<any>, shape?: number[]}} WeightValue A tensor, a typed array or nested arrays. */
/** @typedef {'weight' | 'state'} Kind A recurrent layer's state is a weight that no file holds. */
/**
 * @param {Owner} owner
 * @param {number} layer 0 for the whole model.
 * @param {Kind} [kind]
 * @returns {(Omit<Weight, 'data'> & {id: number, trainable: number})[]}
 */
export declare const listWeights: (owner: Owner, layer: number, kind?: Kind) => (Omit<Weight, 'data'> & {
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
 * @param {Kind} [kind]
 * @returns {Weight[]}
 */
export declare function getWeights(owner: Owner, layer: number, kind?: Kind): Weight[];
/** The shape of nested arrays, going by their first items. @param {any} value @returns {number[]} */
export declare const nestedShape: (value: any) => number[];
/**
 * Checks them all before it writes any.
 * @param {Owner} owner
 * @param {number} layer
 * @param {WeightValue[]} values
 * @param {Kind} [kind]
 */
export declare function setWeights(owner: Owner, layer: number, values: WeightValue[], kind?: Kind): void;
