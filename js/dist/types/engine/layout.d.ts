/** Where each member of a struct of include/kerasm.h lies, and its size, in 32-bit words. */
export declare const FEED: {
    dtype: number;
    shape: number;
    isFlat: number;
    sparseCapacity: number;
    size: number;
};
export declare const ARRAY: {
    data: number;
    dtype: number;
    shape: number;
    size: number;
};
export declare const RUN: {
    inputs: number;
    outputs: number;
    inputCount: number;
    outputCount: number;
    batch: number;
    firstRow: number;
    size: number;
};
export declare const SHAPE: {
    rank: number;
    dims: number;
};
export declare const STRING_HEADER_BYTES = 4;
export declare const MAX_RANK = 8;
export declare const RUN_TRAINING = 1;
export declare const RUN_WITH_MASKS = 2;
export declare const RUN_FOR_MASKS = 4;
export declare const RUN_FOR_LOSSES = 8;
export declare const RUN_WHOLE = 16;
export declare const WEIGHTS_WITH_MODEL = 0;
export declare const WEIGHTS_SET_LATER = -1;
export declare const FILE_MISSING = 0;
export declare const FILE_PENDING = -1;
export declare const MAX_FILE_BYTES: number;
/** All that a module may import. Any other import fails when the module is instantiated. */
export declare const CALLBACKS: string[];
