/** @typedef {'float32'|'int32'|'int64'|'bool'|'uint8'|'int8'|'int16'|'uint16'|'uint32'|'string'} Dtype */
/** @typedef {Float32Array|Int32Array|BigInt64Array|Uint8Array|Int8Array|Int16Array|Uint16Array|Uint32Array} NumericArray */
export type Dtype = 'float32' | 'int32' | 'int64' | 'bool' | 'uint8' | 'int8' | 'int16' | 'uint16' | 'uint32' | 'string';
export type NumericArray = Float32Array | Int32Array | BigInt64Array | Uint8Array | Int8Array | Int16Array | Uint16Array | Uint32Array;
export type AnyTensor = {
    /**
     * Row-major.
     */
    data: NumericArray | string[];
    shape: number[];
    dtype: Dtype;
};
export type OtherArrays = {
    int32: Int32Array;
    int64: BigInt64Array;
    bool: Uint8Array;
    uint8: Uint8Array;
    int8: Int8Array;
    int16: Int16Array;
    uint16: Uint16Array;
    uint32: Uint32Array;
    string: string[];
};
export type AsFloats<Own> = Pick<Float32Array, keyof Float32Array & ('at' | 'entries' | 'reverse' | 'slice' | 'subarray' | 'values')> & Own & Omit<Float32Array, typeof Symbol.toStringTag> & {
    readonly [Symbol.toStringTag]: any;
};
export type Tensor = {
    data: Float32Array;
    shape: number[];
    dtype: 'float32';
} | {
    [D in keyof OtherArrays]: {
        data: AsFloats<OtherArrays[D]>;
        shape: number[];
        dtype: D;
    };
}[keyof OtherArrays];
/**
 * @typedef {object} AnyTensor
 * @property {NumericArray | string[]} data Row-major.
 * @property {number[]} shape
 * @property {Dtype} dtype
 */
/**
 * @typedef {{int32: Int32Array, int64: BigInt64Array, bool: Uint8Array, uint8: Uint8Array,
 *   int8: Int8Array, int16: Int16Array, uint16: Uint16Array, uint32: Uint32Array,
 *   string: string[]}} OtherArrays
 */
/**
 * An array that also passes for a Float32Array. Of methods that differ only in their results, the
 * first one counts. The tags of two typed arrays would contradict each other.
 * @template Own
 * @typedef {Pick<Float32Array, keyof Float32Array & ('at'|'entries'|'reverse'|'slice'|'subarray'|'values')>
 *   & Own & Omit<Float32Array, typeof Symbol.toStringTag> & {readonly [Symbol.toStringTag]: any}} AsFloats
 */
/**
 * A tensor that kerasm gives. Types cannot know its dtype, and nearly all are floats. So `data`
 * serves as a Float32Array and, once `dtype` has been checked, as that dtype's array.
 * @typedef {{data: Float32Array, shape: number[], dtype: 'float32'}
 *   | {[D in keyof OtherArrays]: {data: AsFloats<OtherArrays[D]>, shape: number[], dtype: D}}[keyof OtherArrays]} Tensor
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
