// Numbers that the core's C declares, and that are needed before a module is at hand or too often
// to ask. tests/api/layout.test.js compares each with the module's own.

/** Where each member of a struct of include/kerasm.h lies, and its size, in 32-bit words. */
export const FEED = { dtype: 0, shape: 1, isFlat: 10, sparseCapacity: 11, size: 12 };
export const ARRAY = { data: 0, dtype: 1, shape: 2, size: 11 };
export const RUN = {
  inputs: 0,
  outputs: 1,
  inputCount: 2,
  outputCount: 3,
  batch: 4,
  firstRow: 5,
  size: 6,
};
export const SHAPE = { rank: 0, dims: 1 };
export const STRING_HEADER_BYTES = 4;
export const MAX_RANK = 8;

export const RUN_TRAINING = 1;
export const RUN_WITH_MASKS = 2;
export const RUN_FOR_MASKS = 4;
export const RUN_FOR_LOSSES = 8;
export const RUN_WHOLE = 16;

export const WEIGHTS_WITH_MODEL = 0;
export const WEIGHTS_SET_LATER = -1;
export const FILE_MISSING = 0;
export const FILE_PENDING = -1;
export const MAX_FILE_BYTES = 2 ** 34;

/** All that a module may import. Any other import fails when the module is instantiated. */
export const CALLBACKS = [
  'unwind',
  'attempt',
  'parseNumber',
  'printNumber',
  'now',
  'describeFile',
  'readFile',
  'openFile',
  'inflateFile',
  'hasCustom',
  'planCustom',
  'runCustom',
  'listsProblems',
  'reportProblem',
];
