import { Transfer } from '../transfer.js';
export type Model = import('../../model/model.js').Model;
/**
 * @param {unknown} source
 * @param {Transfer} transfer
 * @param {(source: any, transfer: Transfer) => Promise<Model>} load
 */
export declare function loadWithCache(source: unknown, transfer: Transfer, load: (source: any, transfer: Transfer) => Promise<Model>): Promise<import("../../model/model.js").Model>;
