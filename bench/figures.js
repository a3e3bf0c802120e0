/** @param {number[]} numbers */
export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** @param {number} number */
export const short = (number) => Number(number.toPrecision(3));
