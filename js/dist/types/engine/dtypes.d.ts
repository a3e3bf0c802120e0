/** @typedef {'float32'|'int32'|'int64'|'bool'|'uint8'|'int8'|'int16'|'uint16'|'uint32'|'string'} Dtype */
/** @typedef {Float32Array|Int32Array|BigInt64Array|Uint8Array|Int8Array|Int16Array|Uint16Array|Uint32Array} NumericArray */
export type Dtype = 'float32' | 'int32' | 'int64' | 'bool' | 'uint8' | 'int8' | 'int16' | 'uint16' | 'uint32' | 'string';
export type NumericArray = Float32Array | Int32Array | BigInt64Array | Uint8Array | Int8Array | Int16Array | Uint16Array | Uint32Array;
export type Tensor = {
    /**
     * Row-major.
     */
    data: NumericArray | string[];
    shape: number[];
    dtype: Dtype;
};
/**
 * @typedef {object} Tensor
 * @property {NumericArray | string[]} data Row-major.
 * @property {number[]} shape
 * @property {Dtype} dtype
 */
/**
 * The names of `km_dtype`, in its order.
 * @type {Dtype[]}
 */
export declare const DTYPES: Dtype[];
/** How each dtype lies in memory. A string is the address of its `km_string`. */
export declare const ARRAYS: (BigInt64ArrayConstructor | Float32ArrayConstructor | Int16ArrayConstructor | Int32ArrayConstructor | Int8ArrayConstructor | Uint16ArrayConstructor | Uint32ArrayConstructor | Uint8ArrayConstructor)[];
export declare const [FLOAT32, INT32, INT64, BOOL]: [number, number, number, number];
export declare const STRING = 9;
