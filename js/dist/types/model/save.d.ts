export type Owner = import('./owner.js').Owner;
export type SaveOptions = {
    /**
     * Of the large weights; by default float32.
     * Only kerasm reads int8.
     */
    precision?: 'float32' | 'float16' | 'int8';
};
/**
 * @param {Owner} owner
 * @param {SaveOptions} [options]
 * @returns {Promise<Uint8Array<ArrayBuffer>>}
 */
export declare function save(owner: Owner, options?: SaveOptions): Promise<Uint8Array<ArrayBuffer>>;
